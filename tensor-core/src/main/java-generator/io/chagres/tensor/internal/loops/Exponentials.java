package io.chagres.tensor.internal.loops;

import io.chagres.tensor.internal.loops.Body.Term;
import java.util.stream.IntStream;

/** The formulas that rest on e^x: 2^k times a Taylor series in what is left of x. */
final class Exponentials {
    static final double LOG2_E = 1 / StrictMath.log(2);

    private Exponentials() {}

    /** ln 2 is in two parts, of which the first has few enough bits to multiply exactly. */
    static double ln2High(Body b) {
        return b.pick(0x1.63p-1, 0x1.62e42feep-1);
    }

    static double ln2Low(Body b) {
        return b.pick(-2.1219444005469057e-4, 1.9082149292705877e-10);
    }

    static double factorial(int n) {
        return n < 2 ? 1 : n * factorial(n - 1);
    }

    /** e^r - 1 - r. */
    static Term tail(Term r, int terms) {
        return r.mul(r)
                .mul(r.horner(IntStream.range(0, terms)
                        .mapToDouble(i -> 1 / factorial(i + 2))
                        .toArray()));
    }

    /** The power is applied in halves, so that subnormal results come out. */
    static Term exp(Body b, Term given) {
        Term x = given.clamp(b.pick(105, 750));
        Term k = x.mul(LOG2_E).nearestSmall();
        Term half = k.mul(0.5).add(b.rounder() + b.bias());
        Term rest = k.add(b.rounder() + 2 * b.bias()).sub(half).add(b.rounder());
        return series(b, x, k).mul(power(b, half)).mul(power(b, rest));
    }

    /** For an x whose result is a normal number. */
    private static Term moderateExp(Body b, Term x) {
        Term biased = x.mul(LOG2_E).add(b.rounder() + b.bias());
        return series(b, x, biased.add(-b.rounder() - b.bias())).mul(power(b, biased));
    }

    /** e^(x - k ln 2). */
    private static Term series(Body b, Term x, Term k) {
        Term r = x.sub(k.mul(ln2High(b))).sub(k.mul(ln2Low(b)));
        return tail(r, (int) b.pick(6, 12)).add(r).add(1);
    }

    /** Moves a biased exponent from the lowest bits to its place. */
    static Term power(Body b, Term biased) {
        return biased.bits().with("<<", "LSHL", b.fractionBits()).real();
    }

    static Term sigmoid(Body b) {
        Term small = exp(b, b.x.abs().neg());
        return b.x.is(">=", 0).chooseAtRandom(b.constant(1), small).div(small.add(1));
    }

    static Term expm1(Body b) {
        b.unless(b.x.is(">", b.pick(88, 709)), "Math.expm1(x)");
        return b.x.is("==", 0).choose(b.x, expm1(b, b.x.is("<", -40).choose(b.constant(-40), b.x)));
    }

    /** The small parts are added last, with what the reduction rounded off. */
    private static Term expm1(Body b, Term x) {
        Term biased = x.mul(LOG2_E).add(b.rounder() + b.bias());
        Term k = biased.add(-b.rounder() - b.bias());
        Term high = x.sub(k.mul(ln2High(b)));
        Term low = k.mul(ln2Low(b));
        Term r = high.sub(low);
        Term small = tail(r, (int) b.pick(7, 13)).add(high.sub(r).sub(low));
        Term scale = power(b, biased);
        return scale.add(-1).add(scale.mul(r)).add(scale.mul(small));
    }

    static Term sinh(Body b) {
        Term size = b.x.abs();
        b.unless(size.is(">", b.pick(88, 709)), "Math.sinh(x)");
        Term grown = expm1(b, size);
        return grown.add(grown.div(grown.add(1))).mul(0.5).withSignOf(b.x);
    }

    static Term cosh(Body b) {
        Term size = b.x.abs();
        b.unless(size.is(">", b.pick(88, 709)), "Math.cosh(x)");
        Term grown = moderateExp(b, size);
        return grown.mul(0.5).add(b.constant(0.5).div(grown));
    }

    /** The Taylor series near 0, and 1 - 2 / (e^2|x| + 1) elsewhere. From 20 on, the result rounds to 1. */
    static Term tanh(Body b) {
        Term size = b.x.abs();
        Term grown = moderateExp(b, size.is(">", 20).choose(b.constant(40), size.add(size)));
        Term far = b.constant(1).sub(b.constant(2).div(grown.add(1)));
        double[] terms = new double[(int) b.pick(9, 19)];
        terms[0] = 1;
        for (int n = 1; n < terms.length; n++) { // The derivative is 1 - tanh^2.
            for (int i = 0; i < n; i++) {
                terms[n] -= terms[i] * terms[n - 1 - i] / (2 * n + 1);
            }
        }
        Term near = size.oddSeries(n -> terms[n], terms.length - 1);
        return size.is("<", 0.55).chooseAtRandom(near, far).withSignOf(b.x);
    }
}
