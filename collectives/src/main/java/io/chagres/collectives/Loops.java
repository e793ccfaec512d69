package io.chagres.collectives;

/** The reductions, as branch-free loops that the JIT vectorises. Each leaves its result in the first array. */
final class Loops {
    private Loops() {}

    /** Whether any of these is the bits of a float NaN. The JIT does not vectorise this over floats. */
    static boolean anyNan(int[] bits, int count) {
        int signs = 0;
        for (int i = 0; i < count; i++) {
            signs |= 0x7f80_0000 - (bits[i] & Integer.MAX_VALUE);
        }
        return signs < 0;
    }

    static boolean anyNan(long[] bits, int count) {
        long signs = 0;
        for (int i = 0; i < count; i++) {
            signs |= 0x7ff0_0000_0000_0000L - (bits[i] & Long.MAX_VALUE);
        }
        return signs < 0;
    }

    static void combine(Reduction reduction, float[] a, float[] b, int count) {
        switch (reduction) {
            case SUM, MEAN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = a[i] + b[i];
                }
            }
            case MIN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = Math.min(a[i], b[i]);
                }
            }
            case MAX -> {
                for (int i = 0; i < count; i++) {
                    a[i] = Math.max(a[i], b[i]);
                }
            }
            case PRODUCT -> {
                for (int i = 0; i < count; i++) {
                    a[i] = a[i] * b[i];
                }
            }
        }
    }

    static void combine(Reduction reduction, double[] a, double[] b, int count) {
        switch (reduction) {
            case SUM, MEAN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = a[i] + b[i];
                }
            }
            case MIN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = Math.min(a[i], b[i]);
                }
            }
            case MAX -> {
                for (int i = 0; i < count; i++) {
                    a[i] = Math.max(a[i], b[i]);
                }
            }
            case PRODUCT -> {
                for (int i = 0; i < count; i++) {
                    a[i] = a[i] * b[i];
                }
            }
        }
    }

    static void combine(Reduction reduction, int[] a, int[] b, int count) {
        switch (reduction) {
            case SUM, MEAN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = a[i] + b[i];
                }
            }
            case MIN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = Math.min(a[i], b[i]);
                }
            }
            case MAX -> {
                for (int i = 0; i < count; i++) {
                    a[i] = Math.max(a[i], b[i]);
                }
            }
            case PRODUCT -> {
                for (int i = 0; i < count; i++) {
                    a[i] = a[i] * b[i];
                }
            }
        }
    }

    static void combine(Reduction reduction, long[] a, long[] b, int count) {
        switch (reduction) {
            case SUM, MEAN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = a[i] + b[i];
                }
            }
            case MIN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = Math.min(a[i], b[i]);
                }
            }
            case MAX -> {
                for (int i = 0; i < count; i++) {
                    a[i] = Math.max(a[i], b[i]);
                }
            }
            case PRODUCT -> {
                for (int i = 0; i < count; i++) {
                    a[i] = a[i] * b[i];
                }
            }
        }
    }

    static void divide(float[] a, float divisor, int count) {
        for (int i = 0; i < count; i++) {
            a[i] = a[i] / divisor;
        }
    }

    static void divide(double[] a, double divisor, int count) {
        for (int i = 0; i < count; i++) {
            a[i] = a[i] / divisor;
        }
    }
}
