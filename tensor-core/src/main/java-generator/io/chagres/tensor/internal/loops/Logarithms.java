package io.chagres.tensor.internal.loops;

import io.chagres.tensor.internal.loops.Body.Term;
import java.util.stream.IntStream;

/** The formulas that rest on ln x. x is 2^e (1 + f) with 1 + f between the roots of 1/2 and 2. */
final class Logarithms {
    /** Squares of smaller numbers are finite in both types. */
    private static final double LARGE = 1e18;

    record Parts(Term e, Term f) {}

    private Logarithms() {}

    /** For a normal x. */
    static Parts split(Body b, Term x) {
        long root = b.single()
                ? Float.floatToRawIntBits((float) Math.sqrt(0.5))
                : Double.doubleToRawLongBits(Math.sqrt(0.5));
        Term bits = x.bits().with("+", "ADD", ((long) b.bias() << b.fractionBits()) - root);
        long rounderBits = b.single() ? 0x4b400000 : 0x4338000000000000L;
        return new Parts(
                bits.with(">>>", "LSHR", b.fractionBits())
                        .with("+", "ADD", rounderBits)
                        .real()
                        .add(-b.rounder() - b.bias()),
                bits.with("&", "AND", (1L << b.fractionBits()) - 1)
                        .with("+", "ADD", root)
                        .real()
                        .add(-1));
    }

    private static Parts splitAny(Body b, Term x) {
        Term subnormal = x.is("<", b.pick(Float.MIN_NORMAL, Double.MIN_NORMAL));
        Parts scaled = split(b, subnormal.choose(x.mul(0x1p54), x));
        return new Parts(subnormal.choose(scaled.e.add(-54), scaled.e), scaled.f);
    }

    /** f - ln(1 + f), from ln(1 + f) = 2 atanh(f / (2 + f)). */
    private static Term shortfall(Body b, Term f) {
        int terms = (int) b.pick(4, 10);
        Term s = f.div(f.add(2));
        Term square = s.mul(s);
        Term halfSquare = f.mul(f).mul(0.5);
        Term series = square.horner(
                IntStream.range(0, terms).mapToDouble(i -> 2.0 / (2 * i + 3)).toArray());
        return halfSquare.sub(s.mul(halfSquare.add(square.mul(series))));
    }

    private static Term natural(Body b, Parts x, Term shortfall) {
        return x.e.mul(Exponentials.ln2High(b)).add(x.f.sub(shortfall.sub(x.e.mul(Exponentials.ln2Low(b)))));
    }

    /** The value where x is positive and finite, and the special values elsewhere. */
    private static Term within(Body b, Term x, Term value) {
        Term outside = x.is("==", 0).choose(b.constant(Double.NEGATIVE_INFINITY), b.constant(Double.NaN));
        return x.is(">", 0).choose(x.is("<", Double.POSITIVE_INFINITY).choose(value, x), outside);
    }

    static Term log(Body b) {
        Parts x = splitAny(b, b.x);
        return within(b, b.x, natural(b, x, shortfall(b, x.f)));
    }

    /** Exact for powers of 2. */
    static Term log2(Body b) {
        Parts x = splitAny(b, b.x);
        return within(b, b.x, x.e.add(x.f.sub(shortfall(b, x.f)).mul(Exponentials.LOG2_E)));
    }

    /** Exact for powers of 10. */
    static Term log10(Body b) {
        Parts x = splitAny(b, b.x);
        Term small = x.f.sub(shortfall(b, x.f)).mul(0.4342944819032518).add(x.e.mul(4.605038981195214e-6));
        return within(b, b.x, x.e.mul(0x1.344p-2).add(small));
    }

    /** Makes up for what adding 1 rounds off. */
    static Term log1p(Body b, Term x) {
        Term sum = x.add(1);
        Parts parts = split(b, sum);
        Term lost = x.sub(sum.add(-1)).div(sum);
        Term value = natural(b, parts, shortfall(b, parts.f).sub(lost));
        return within(b, sum, x.is("==", 0).choose(x, value));
    }

    static Term asinh(Body b) {
        Term size = b.x.abs();
        b.unless(size.is(">", LARGE), "ScalarMath.asinh(x)");
        Term square = size.mul(size);
        return log1p(b, size.add(square.div(square.add(1).sqrt().add(1)))).withSignOf(b.x);
    }

    static Term acosh(Body b) {
        b.unless(b.x.is(">", LARGE), "ScalarMath.acosh(x)");
        Term above = b.x.add(-1);
        return b.x.is("<", 1)
                .choose(
                        b.constant(Double.NaN),
                        log1p(b, above.add(above.mul(b.x.add(1)).sqrt())));
    }

    static Term atanh(Body b) {
        Term size = b.x.abs();
        return log1p(b, size.add(size).div(b.constant(1).sub(size))).mul(0.5).withSignOf(b.x);
    }

    static Term logaddexp(Body b) {
        Term gap = b.x.is("==", b.y).choose(b.constant(0), b.x.sub(b.y).abs().neg());
        return b.x.is(">", b.y).choose(b.x, b.y).add(log1p(b, Exponentials.exp(b, gap)));
    }
}
