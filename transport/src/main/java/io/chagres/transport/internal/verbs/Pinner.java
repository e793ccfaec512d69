package io.chagres.transport.internal.verbs;

import io.chagres.transport.internal.verbs.PinnedMemory.Use;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Pins the chunks of one direction of a connection, and decides how long to wait for room. Peers that have frozen may
 * hold all of it, so after a short wait the bytes are copied in place of being pinned. For one thread at a time.
 */
final class Pinner {
    private static final long PATIENCE_NANOS = 250_000_000;

    private final Registrations registrations;
    private final PinnedMemory pinned;
    private final Use use;
    private final Runnable retry;
    private boolean starved;
    private long starvedSince;
    private boolean mustCopy;

    /** {@code retry} is run, with no lock to be taken, when a refused call is worth repeating. */
    Pinner(Registrations registrations, PinnedMemory pinned, Use use, Runnable retry) {
        this.registrations = registrations;
        this.pinned = pinned;
        this.use = use;
        this.retry = retry;
    }

    /**
     * Like {@link Registrations#pin}. After null, {@link #mustCopy} tells whether to give up on these bytes.
     *
     * @param alone whether the caller has nothing in flight, whose end would make it try again anyway
     */
    Registrations.@Nullable Pin pin(MemorySegment rest, long least, boolean written, boolean alone) {
        mustCopy = false;
        try {
            Registrations.Pin pin = registrations.pin(rest, least, written, use);
            if (pin == null && alone) {
                pinned.whenRoomGrows(retry);
                pin = registrations.pin(rest, least, written, use); // The room may have grown just before.
                mustCopy = pin == null && hasStarved();
            }
            starved &= pin == null;
            return pin;
        } catch (Registrations.Refused e) {
            mustCopy = true;
            return null;
        }
    }

    private boolean hasStarved() {
        if (!starved) {
            starved = true;
            starvedSince = System.nanoTime();
            CompletableFuture.delayedExecutor(PATIENCE_NANOS, TimeUnit.NANOSECONDS, Runnable::run)
                    .execute(retry);
        }
        return System.nanoTime() - starvedSince >= PATIENCE_NANOS;
    }

    boolean mustCopy() {
        return mustCopy;
    }
}
