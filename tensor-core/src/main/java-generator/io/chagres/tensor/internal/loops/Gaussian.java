package io.chagres.tensor.internal.loops;

import io.chagres.tensor.internal.loops.Body.Term;

/**
 * The formulas that rest on the normal distribution. Its tail beyond a is e^(-a^2 / 2) t P(2t - 1), where t is
 * 3 / (3 + a) and P is fitted here.
 */
final class Gaussian {
    private static final double PEAK = 1 / Math.sqrt(2 * Math.PI);

    private Gaussian() {}

    static Term gelu(Body b, boolean grad) {
        Term x = b.x.clamp(40); // Beyond it the tail is 0, and an infinity would turn that into NaN.
        Term t = b.constant(3).div(x.abs().add(3));
        Term bell = Exponentials.exp(b, x.mul(x).mul(-0.5));
        Term tail = tail(b, t, bell);
        Term negative = x.is("<", 0);
        Term below = negative.choose(tail, b.constant(1).sub(tail));
        return grad ? below.add(x.mul(bell).mul(PEAK)) : negative.choose(x, b.x).mul(below);
    }

    /** Near 0 it is a series, since taking the tail from 1 would cancel there. */
    static Term erf(Body b) {
        Term x = b.x.clamp(6); // Beyond it the result rounds to 1.
        Term t = b.constant(3).div(x.abs().mul(Math.sqrt(2)).add(3));
        Term tail = tail(b, t, Exponentials.exp(b, x.mul(x).neg()));
        Term series = x.oddSeries(Gaussian::erfCoefficient, (int) b.pick(8, 15)).mul(2 / Math.sqrt(Math.PI));
        return x.abs()
                .is("<", 0.85)
                .choose(series, b.constant(1).sub(tail.add(tail)))
                .withSignOf(x);
    }

    private static double erfCoefficient(int n) {
        double coefficient = 1.0 / (2 * n + 1);
        for (int factor = 1; factor <= n; factor++) {
            coefficient /= -factor;
        }
        return coefficient;
    }

    private static Term tail(Body b, Term t, Term bell) {
        return t.add(t).add(-1).horner(fit((int) b.pick(11, 24))).mul(t).mul(bell);
    }

    /** The tail beyond a, times e^(a^2 / 2): by its series near 0, else by Laplace's continued fraction. */
    private static double scaledTail(double a) {
        double sum = 0;
        if (a < 1) {
            double term = a;
            for (int n = 1; n < 30; n++) {
                sum += term;
                term *= a * a / (2 * n + 1);
            }
            return StrictMath.exp(a * a / 2) / 2 - PEAK * sum;
        }
        for (int n = 2000; n > 0; n--) {
            sum = n / (a + sum);
        }
        return PEAK / (a + sum);
    }

    /** The coefficients of the polynomial through that many Chebyshev points. */
    private static double[] fit(int terms) {
        double[] coefficients = new double[terms];
        double[] before = new double[terms + 1];
        double[] chebyshev = new double[terms + 1];
        chebyshev[0] = 1;
        for (int degree = 0; degree < terms; degree++) {
            double weight = 0;
            for (int point = 0; point < terms; point++) {
                double angle = Math.PI * (point + 0.5) / terms;
                double t = (StrictMath.cos(angle) + 1) / 2;
                weight += scaledTail(3 / t - 3) / t * StrictMath.cos(degree * angle) * (degree == 0 ? 1 : 2) / terms;
            }
            double[] next = new double[terms + 1];
            for (int power = 0; power < terms; power++) {
                coefficients[power] += weight * chebyshev[power];
                next[power] -= before[power];
                next[power + 1] += (degree == 0 ? 1 : 2) * chebyshev[power];
            }
            before = chebyshev;
            chebyshev = next;
        }
        return coefficients;
    }
}
