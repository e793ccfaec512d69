package io.chagres.tensor.internal.loops;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Decides when a loop changes from its plain form to its vector form, which gives the same bits.
 *
 * <p>Code for the Vector API is about 100 times slower than plain code until the optimizing compiler has seen it, and that
 * takes a few tenths of a second for each loop. So a loop starts plain. Once it has done enough work, it gives short pieces
 * of its calls to the vector form as trials. The trials get that form compiled for the caller's own data, and their times show when
 * it is ready.
 *
 * <p>Any thread may call. The counts are only estimates, so races may lose some.
 */
public final class Tiering {
    /** A trial takes at most this many elements. */
    static final int TRIAL = 512;

    /** See {@link #takesShortCalls}. */
    static final int SHORT_CALL = 16;

    /** Work is counted in steps: one arithmetic operation on one element in a plain loop. So many take a nanosecond. */
    private static final int STEPS_PER_NANO = 12;

    private static final int STEPS_TO_LOAD_AND_STORE = 6;
    private static final int ELEMENTS_PER_CALL = 64;

    /** Until a loop has done this much, its plain form is probably not optimized either. */
    private static final long YOUNG = 10_000_000L * STEPS_PER_NANO;

    private static final long FIRST_TRIAL_AFTER = 50_000_000L * STEPS_PER_NANO;

    /** Until a loop has done this much, it runs on one thread. */
    private static final long ALONE = YOUNG / 4;

    private static final int FAST_TRIALS = 4;

    private static final int FIRST_ELEMENTS = 1 << 16;

    /** A vector form that is compiled takes a fraction of the plain form's time, and one that is not takes many times as long. */
    private static final int FAST_SLACK = 3;

    /** The first trial in a process also loads the Vector API, so later loops have less to make up for. */
    private static long trialsAfter = FIRST_TRIAL_AFTER;

    private static final AtomicLong YOUNG_RUNS = new AtomicLong();

    private final int steps;
    private boolean vectorized;
    private boolean settled;
    private int elementsSeen;
    private long work;
    private long spentOnTrials;
    private int trials;
    private int fastTrials;

    /** @param operations about how many the formula has for each element */
    Tiering(int operations) {
        this.steps = operations + STEPS_TO_LOAD_AND_STORE;
    }

    /**
     * A number that changes whenever a loop runs that is probably not optimized. Such code updates counters that all threads share, so a second
     * thread makes it slower, and takes the core that the compiler needs.
     */
    public static long youngRuns() {
        return YOUNG_RUNS.get();
    }

    boolean isVectorized() {
        return vectorized;
    }

    /** Counts a call of the plain form, and tells whether a trial is due. Trials take at most half of the loop's time. */
    boolean count(long elements) {
        if (settled) {
            return false;
        }
        countOnly(elements);
        if (work < ALONE) {
            YOUNG_RUNS.incrementAndGet();
            return false;
        }
        if (work - spentOnTrials < trialsAfter) {
            return false;
        }
        if (!VectorApi.USABLE) {
            VectorApi.hint();
            stayPlain();
        }
        return VectorApi.USABLE;
    }

    /** Counts a call that is too short for a trial. */
    void countOnly(long elements) {
        work += settled ? 0 : (elements + ELEMENTS_PER_CALL) * steps;
    }

    boolean isYoung() {
        return work < YOUNG;
    }

    /**
     * Whether the plain form should take the next elements a few at a time. Its first calls are short, so that the JIT compiles the
     * method once as a whole, and not first the loop that is running and then the method again.
     */
    boolean takesShortCalls(int elements) {
        if (elementsSeen >= FIRST_ELEMENTS) {
            return false;
        }
        elementsSeen += elements;
        return true;
    }

    void stayPlain() {
        settled = true;
    }

    /**
     * How many of a call's 16 or more elements the next trial takes. Every other trial has a tail, since the compiler leaves
     * out a branch that it has never seen taken.
     */
    int trialLength(int elements) {
        return (Math.min(elements, TRIAL) & -16) - 3 * (trials & 1);
    }

    void tried(long elements, long nanos) {
        long took = nanos * STEPS_PER_NANO;
        spentOnTrials += took * (1 + trials++ / 2048); // A form that never gets fast is tried ever more rarely.
        if (elements >= 16
                && took <= FAST_SLACK * (elements + 2 * ELEMENTS_PER_CALL) * steps
                && ++fastTrials >= FAST_TRIALS) {
            vectorized = true;
            trialsAfter = YOUNG;
        }
    }
}
