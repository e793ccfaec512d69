package io.chagres.collectives;

/** The reductions, as branch-free loops that the JIT vectorises. Each leaves its result in the first array. */
final class Loops {
    private Loops() {}

    /** Which of two NaNs survives an operation depends on the code that the JIT chose, so all become one. */
    private static float settle(float value) {
        int bits = Float.floatToRawIntBits(value);
        int isNan = (0x7f80_0000 - (bits & Integer.MAX_VALUE)) >> 31;
        return Float.intBitsToFloat(bits ^ ((bits ^ 0x7fc0_0000) & isNan));
    }

    private static double settle(double value) {
        long bits = Double.doubleToRawLongBits(value);
        long isNan = (0x7ff0_0000_0000_0000L - (bits & Long.MAX_VALUE)) >> 63;
        return Double.longBitsToDouble(bits ^ ((bits ^ 0x7ff8_0000_0000_0000L) & isNan));
    }

    static void combine(Reduction reduction, float[] a, float[] b, int count) {
        switch (reduction) {
            case SUM, MEAN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = settle(a[i] + b[i]);
                }
            }
            case MIN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = settle(Math.min(a[i], b[i]));
                }
            }
            case MAX -> {
                for (int i = 0; i < count; i++) {
                    a[i] = settle(Math.max(a[i], b[i]));
                }
            }
            case PRODUCT -> {
                for (int i = 0; i < count; i++) {
                    a[i] = settle(a[i] * b[i]);
                }
            }
        }
    }

    static void combine(Reduction reduction, double[] a, double[] b, int count) {
        switch (reduction) {
            case SUM, MEAN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = settle(a[i] + b[i]);
                }
            }
            case MIN -> {
                for (int i = 0; i < count; i++) {
                    a[i] = settle(Math.min(a[i], b[i]));
                }
            }
            case MAX -> {
                for (int i = 0; i < count; i++) {
                    a[i] = settle(Math.max(a[i], b[i]));
                }
            }
            case PRODUCT -> {
                for (int i = 0; i < count; i++) {
                    a[i] = settle(a[i] * b[i]);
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
            a[i] = settle(a[i] / divisor);
        }
    }

    static void divide(double[] a, double divisor, int count) {
        for (int i = 0; i < count; i++) {
            a[i] = settle(a[i] / divisor);
        }
    }
}
