package io.chagres.tensor.internal.loops;

import static io.chagres.tensor.internal.loops.Exponentials.factorial;

import io.chagres.tensor.internal.loops.Body.Term;
import java.math.BigDecimal;
import java.util.stream.IntStream;

/** The trigonometric formulas and their inverses. */
final class Angles {
    private static final BigDecimal QUARTER_TURN =
            new BigDecimal("1.57079632679489661923132169163975144209858469968755291048747229615");

    /** x is k quarter turns plus a small angle, of which these are the sine and the cosine. */
    private record Reduced(Term k, Term sine, Term cosine) {}

    private Angles() {}

    /** Takes off the turns in parts short enough to multiply exactly, and keeps the rounding errors. */
    private static Reduced reduce(Body b, String function) {
        b.unless(b.x.abs().is(">", b.pick(1500, 100_000)), "Math." + function + "(x)");
        double[] parts = new double[3];
        BigDecimal left = QUARTER_TURN;
        for (int i = 0; i < parts.length; i++) {
            int bits = (b.single() ? 14 : 36) * (i + 1) - 1;
            parts[i] = Math.scalb(Math.rint(Math.scalb(left.doubleValue(), bits)), -bits);
            left = left.subtract(new BigDecimal(parts[i]));
        }
        Term k = b.x.mul(2 / Math.PI).nearestSmall();
        Term coarse = b.x.sub(k.mul(parts[0]));
        Term step = k.mul(parts[1]);
        Term finer = coarse.sub(step);
        Term small = k.mul(parts[2]);
        Term r = finer.sub(small);
        Term lost = coarse.sub(finer).sub(step).add(finer.sub(r).sub(small)).sub(k.mul(left.doubleValue()));
        Term square = r.mul(r);
        Term sine = r.add(r.mul(square)
                .mul(square.horner(alternating(3, (int) b.pick(4, 8), -1)))
                .add(lost));
        if (b.single()) {
            return new Reduced(k, sine, square.horner(alternating(0, 6, 1)));
        }
        Term half = square.mul(0.5);
        Term first = b.constant(1).sub(half);
        Term rest = square.mul(square).mul(square.horner(alternating(4, 7, 1))).sub(r.mul(lost));
        return new Reduced(k, sine, first.add(b.constant(1).sub(first).sub(half).add(rest)));
    }

    private static double[] alternating(int firstPower, int count, int firstSign) {
        return IntStream.range(0, count)
                .mapToDouble(i -> (i % 2 == 0 ? firstSign : -firstSign) / factorial(firstPower + 2 * i))
                .toArray();
    }

    static Term sine(Body b, boolean cosine) {
        Reduced x = reduce(b, cosine ? "cos" : "sin");
        Term turns = (cosine ? x.k.add(1) : x.k).mul(0.25);
        Term part = turns.sub(turns.nearestSmall());
        Term size = part.abs().is("==", 0.25).chooseAtRandom(x.cosine, x.sine);
        Term value = part.add(-0.125).abs().is(">", 0.25).chooseAtRandom(size.neg(), size);
        return cosine ? value : b.x.is("==", 0).choose(b.x, value);
    }

    static Term tan(Body b) {
        Reduced x = reduce(b, "tan");
        Term halves = x.k.mul(0.5);
        Term even = halves.is("==", halves.nearestSmall());
        Term value = even.choose(x.sine, x.cosine.neg()).div(even.choose(x.cosine, x.sine));
        return b.x.is("==", 0).choose(b.x, value);
    }

    /** So many quarter turns less an angle, with what the type lacks of pi. */
    private static Term quartersLess(Body b, double quarters, Term angle) {
        double high = b.pick((float) (Math.PI / 2), Math.PI / 2);
        double low = QUARTER_TURN.subtract(new BigDecimal(high)).doubleValue();
        return b.constant(quarters * high).sub(angle.add(-quarters * low));
    }

    /** Beyond 1/2, acos x is 2 asin(sqrt((1 - x) / 2)). */
    static Term arcSine(Body b, boolean cosine) {
        Term size = b.x.abs();
        Term far = size.is(">", 0.5);
        Term near = far.choose(b.constant(1).sub(size).mul(0.5).sqrt(), size)
                .oddSeries(n -> factorial(2 * n) / (Math.scalb(factorial(n) * factorial(n), 2 * n) * (2 * n + 1)), (int)
                        b.pick(9, 23));
        Term twice = near.add(near);
        return cosine
                ? far.choose(
                        b.x.is(">", 0).choose(twice, quartersLess(b, 2, twice)),
                        quartersLess(b, 1, near.withSignOf(b.x)))
                : far.choose(quartersLess(b, 1, twice), near).withSignOf(b.x);
    }

    /** The angle of a point. Within the first eighth of a turn, it is measured from the nearer edge. */
    static Term arcTangent(Body b, Term up, Term across, String otherwise) {
        Term steep = up.abs().is(">", across.abs());
        Term less = steep.choose(across.abs(), up.abs());
        Term more = steep.choose(up.abs(), across.abs());
        Term sum = less.add(more);
        b.unless(sum.isOutside(b.pick(1e-30, 1e-290), b.pick(Float.MAX_VALUE, Double.MAX_VALUE)), otherwise);
        Term far = less.is(">", more.mul(0.5));
        Term series = far.choose(more.sub(less), less)
                .div(far.choose(sum, more))
                .oddSeries(n -> (n % 2 == 0 ? 1.0 : -1.0) / (2 * n + 1), (int) b.pick(10, 24));
        Term octant = far.choose(quartersLess(b, 0.5, series), series);
        Term quadrant = steep.choose(quartersLess(b, 1, octant), octant);
        return across.is("<", 0).choose(quartersLess(b, 2, quadrant), quadrant).withSignOf(up);
    }

    static Term hypot(Body b) {
        Term sum = b.x.abs().add(b.y.abs());
        Term risky = sum.is("==", 0).choose(b.constant(1), sum).isOutside(b.pick(1e-15, 1e-140), b.pick(1e18, 1e150));
        b.unless(risky, "Math.hypot(x, y)");
        return b.x.mul(b.x).add(b.y.mul(b.y)).sqrt();
    }
}
