package io.chagres.tensor.internal.loops;

import io.chagres.tensor.internal.loops.Body.Term;
import java.util.stream.IntStream;

/**
 * The formula of float32 {@code pow}, which is 2 to the power of y log2 |x|. That exponent needs more bits than a float has, so it
 * is carried as the sum of two floats. Before its last rounding the result is within half a unit, so one that a float holds is exact.
 */
final class Powers {
    /** Up to this size, the rounding errors of y times the logarithm's series do not show in the result. */
    private static final double LARGEST_SERIES = 0x1p-4;

    /** A larger exponent could give a result that is not a normal number. */
    private static final double LARGEST_EXPONENT = 125;

    /** Above this, the test for an odd y fails. */
    private static final double LARGEST_Y = 0x1p21;

    /** A number as the sum of two floats, of which the second is far smaller. */
    private record Sum(Term high, Term low) {}

    private Powers() {}

    static Term pow(Body b) {
        Term zero = b.x.is("==", 0);
        Term size = zero.and(b.y.is(">", 0)).choose(b.constant(1), b.x.abs());
        Logarithms.Parts x = Logarithms.split(b, size);
        Sum s = quotient(b, x.f());
        Term series = series(s.high.add(s.low));
        Sum exponent = times(logarithm(x.e(), s, series), b.y);
        b.unless(
                size.isOutside(Float.MIN_NORMAL, Float.MAX_VALUE)
                        .or(b.y.abs().isOutside(0, LARGEST_Y))
                        .or(exponent.high.abs().is(">", LARGEST_EXPONENT))
                        .or(series.mul(b.y).abs().is(">", LARGEST_SERIES)),
                "ScalarMath.pow(x, y)");
        Term value = zero.choose(b.constant(0), powerOfTwo(b, exponent));

        Term half = b.y.mul(0.5);
        Term odd = half.sub(half.nearestSmall()).abs().is("==", 0.5);
        Term signed = odd.choose(value.withSignOf(b.x), value);
        Term fractional = b.y.is("!=", b.y.nearestSmall());
        return b.x.is("<", 0).and(fractional).choose(b.constant(Double.NaN), signed);
    }

    /** The first 12 bits. The product of two such numbers is exact. */
    private static Term leading(Term value) {
        return value.bits().with("&", "AND", -1 << 12).real();
    }

    private static double leading(double value) {
        return Float.intBitsToFloat(Float.floatToRawIntBits((float) value) & -1 << 12);
    }

    /** s = f / (2 + f). The low part comes from what the high part leaves of f. */
    private static Sum quotient(Body b, Term f) {
        Term inverse = b.constant(1).div(f.add(2));
        Term high = leading(f.mul(inverse));
        Term head = leading(f);
        Term left = f.sub(high.add(high)).sub(high.mul(head)).sub(high.mul(f.sub(head)));
        return new Sum(high, left.mul(inverse));
    }

    /** log2(1 + f) = 2 atanh(s) / ln 2, without its first term. */
    private static Term series(Term s) {
        Term square = s.mul(s);
        return square.mul(s)
                .mul(square.inPairs(IntStream.range(0, 5)
                        .mapToDouble(i -> 2 * Exponentials.LOG2_E / (2 * i + 3))
                        .toArray()));
    }

    /** log2 |x|, with 12 bits in its high part. */
    private static Sum logarithm(Term e, Sum s, Term series) {
        double factor = 2 * Exponentials.LOG2_E;
        Term exact = s.high.mul(leading(factor));
        Term rest = s.high.mul(factor - leading(factor)).add(s.low.mul(factor)).add(series);
        Term high = leading(e.add(exact).add(rest));
        return new Sum(high, e.sub(high).add(exact).add(rest));
    }

    private static Sum times(Sum sum, Term y) {
        Term head = leading(y);
        return new Sum(sum.high.mul(head), sum.high.mul(y.sub(head)).add(sum.low.mul(y)));
    }

    /** 2^k e^r for the nearest whole k, with the small parts added first. */
    private static Term powerOfTwo(Body b, Sum exponent) {
        double ln2 = StrictMath.log(2);
        Term biased = exponent.high.add(exponent.low).add(b.rounder() + b.bias());
        Term fraction = exponent.high.sub(biased.add(-b.rounder() - b.bias()));
        Term head = leading(fraction.add(exponent.low));
        Term exact = head.mul(leading(ln2));
        Term rest = fraction.sub(head).add(exponent.low).mul(ln2).add(head.mul(ln2 - leading(ln2)));
        Term first = exact.add(1);
        Term lost = b.constant(1).sub(first).add(exact);
        Term r = exact.add(rest);
        Term tail = r.mul(r)
                .mul(r.inPairs(IntStream.range(0, 7)
                        .mapToDouble(i -> 1 / Exponentials.factorial(i + 2))
                        .toArray()));
        return first.add(lost.add(rest).add(tail)).mul(Exponentials.power(b, biased));
    }
}
