package io.chagres.tensor.internal.loops;

import io.chagres.tensor.internal.loops.Body.Term;

/** The formulas that give whole numbers, and what those leave over. All are exact. */
final class Roundings {
    private Roundings() {}

    static Term round(Body b, Term x) {
        double whole = Math.scalb(1.0, b.fractionBits()); // From here up, there are no fractions.
        Term size = x.abs();
        return size.is("<", whole).choose(size.add(whole).add(-whole).withSignOf(x), x);
    }

    static Term floor(Body b, Term x) {
        Term nearest = round(b, x);
        return nearest.is(">", x).choose(nearest.add(-1), nearest);
    }

    /** While the quotient has half the type's bits, its products with the halves of the divisor are exact. */
    static Term divide(Body b, boolean remainder) {
        Term quotient = b.x.div(b.y);
        Term divisor = b.y.abs();
        b.unless(
                quotient.abs()
                        .isOutside(0, b.pick(0x1p11, 0x1p25))
                        .or(divisor.isOutside(b.pick(1e-25, 1e-280), b.pick(1e30, 1e290))),
                remainder ? "ScalarMath.remainder(x, y)" : "ScalarMath.floorDivide(x, y)");
        Term whole = floor(b, quotient.abs());
        Term high = divisor.bits().with("&", "AND", -1L << (int) b.pick(12, 27)).real();
        Term left = b.x.abs().sub(whole.mul(high)).sub(whole.mul(divisor.sub(high)));
        Term tooFar = left.is("<", 0);
        Term over = tooFar.choose(left.add(divisor), left);
        Term wraps = b.constant(1).withSignOf(quotient).is("<", 0).and(over.is("!=", 0));
        if (remainder) {
            return wraps.choose(divisor.sub(over), over).withSignOf(b.y);
        }
        Term times = tooFar.choose(whole.add(-1), whole);
        return wraps.choose(times.add(1), times).withSignOf(quotient);
    }
}
