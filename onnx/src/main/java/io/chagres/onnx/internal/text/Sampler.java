package io.chagres.onnx.internal.text;

import java.util.Arrays;

/**
 * Picks the tokens of one sequence from their logits. For one thread.
 *
 * <p>Its numbers are those of SplitMix64, written out here so that no JDK can change them. The state starts as the seed, and
 * for each id of the prompt becomes the next number plus that id. So different prompts draw different numbers.
 */
public final class Sampler {
    /** Tokens this far below the best, in units of the temperature, add nothing to a sum of doubles. */
    private static final double NEGLIGIBLE = -40;

    private final double temperature;
    private final int topK;
    private final double topP;
    private long state;

    public Sampler(double temperature, int topK, double topP, long seed, int[] prompt) {
        this.temperature = temperature;
        this.topK = topK;
        this.topP = topP;
        state = seed;
        for (int id : prompt) {
            state = nextLong() + id;
        }
    }

    private long nextLong() {
        state += 0x9e3779b97f4a7c15L;
        long z = (state ^ (state >>> 30)) * 0xbf58476d1ce4e5b9L;
        z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
        return z ^ (z >>> 31);
    }

    /** Of equal logits, the lowest id comes first. */
    public int pick(float[] logits) {
        int best = 0;
        for (int id = 0; id < logits.length; id++) {
            if (Float.isNaN(logits[id])) {
                throw new ArithmeticException("generate: the model gives NaN as the logit of token " + id);
            }
            best = logits[id] > logits[best] ? id : best;
        }
        return temperature == 0 || Float.isInfinite(logits[best]) ? best : draw(logits, logits[best]);
    }

    /** Keeps the best {@code topK}, then the fewest that hold {@code topP} of their weight, and draws from those in order. */
    private int draw(float[] logits, double highest) {
        long[] ranked = new long[logits.length];
        int count = 0;
        for (int id = 0; id < logits.length; id++) {
            if ((logits[id] - highest) / temperature > NEGLIGIBLE) {
                ranked[count++] = (long) descending(logits[id]) << 32 | id;
            }
        }
        Arrays.sort(ranked, 0, count);
        double[] sums = new double[topK == 0 ? count : Math.min(topK, count)];
        double sum = 0;
        for (int i = 0; i < sums.length; i++) {
            sum += StrictMath.exp((logits[(int) ranked[i]] - highest) / temperature);
            sums[i] = sum;
        }
        int last = 0;
        while (sums[last] < topP * sum) {
            last++;
        }
        double point = (nextLong() >>> 11) * 0x1p-53 * sums[last];
        int place = 0;
        while (place < last && sums[place] <= point) {
            place++;
        }
        return (int) ranked[place];
    }

    /** An int that is less for a greater value. */
    private static int descending(float value) {
        int bits = Float.floatToIntBits(value + 0f);
        return ~(bits ^ ((bits >> 31) & Integer.MAX_VALUE));
    }
}
