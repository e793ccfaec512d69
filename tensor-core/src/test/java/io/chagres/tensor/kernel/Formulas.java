package io.chagres.tensor.kernel;

import io.chagres.tensor.kernel.Body.Term;
import java.util.Locale;

/** The table of elementwise formulas. A formula is null for a type that its operation never computes in. */
final class Formulas {
    private Formulas() {}

    static Term of(Op op, Body b) {
        Term x = b.x;
        Term y = b.y;
        return switch (op) {
            case ADD -> x.add(y);
            case SUBTRACT -> x.sub(y);
            case MULTIPLY -> x.mul(y);
            case MAXIMUM -> b.let("Math.max(x, y)", "x.lanewise(MAX, y)");
            case MINIMUM -> b.let("Math.min(x, y)", "x.lanewise(MIN, y)");
            case NEGATIVE -> x.neg();
            case ABS -> x.abs();
            case SQUARE -> x.mul(x);
            case RELU -> b.let("Math.max(x, 0)", "$0.blend($1, $0.compare(LE, $1))", x, b.constant(0));
            case SIGN -> x.is(">", 0).choose(b.constant(1), x.is("<", 0).choose(b.constant(-1), x.abs()));
            case EQUAL -> x.is("==", y);
            case NOT_EQUAL -> x.is("!=", y);
            case LESS -> x.is("<", y);
            case LESS_EQUAL -> x.is("<=", y);
            case GREATER -> x.is(">", y);
            case GREATER_EQUAL -> x.is(">=", y);
            case ISNAN -> x.is("!=", x);
            case WHERE -> x.is("!=", 0).choose(y, b.z);
            case POW -> b.plain("ScalarMath.pow(x, y)");
            case FLOOR_DIVIDE -> b.plain("ScalarMath.floorDivide(x, y)");
            case REMAINDER -> b.plain("ScalarMath.remainder(x, y)");
            default -> b.lane.real() ? ofReals(op, b) : ofIntegers(op, b);
        };
    }

    private static Term ofIntegers(Op op, Body b) {
        Term x = b.x;
        int bits = 8 * b.lane.width;
        return switch (op) {
            case BITWISE_AND, LOGICAL_AND -> x.infix("&", "AND", b.y);
            case BITWISE_OR, LOGICAL_OR -> x.infix("|", "OR", b.y);
            case BITWISE_XOR, LOGICAL_XOR -> x.infix("^", "XOR", b.y);
            case BITWISE_INVERT -> x.infix("^", "XOR", b.constant(-1));
            case LOGICAL_NOT -> x.infix("^", "XOR", b.constant(1));
            case BITWISE_LEFT_SHIFT -> b.plain("y >= 0 && y < " + bits + " ? x << y : 0");
            case BITWISE_RIGHT_SHIFT -> b.plain("x >> (y >= 0 && y < " + bits + " ? y : " + (bits - 1) + ")");
            case FLOOR, CEIL, ROUND, TRUNC -> x;
            case ISINF -> x.is("!=", x);
            case ISFINITE -> x.is("==", x);
            case SIGNBIT -> x.is("<", 0);
            default -> null;
        };
    }

    private static Term ofReals(Op op, Body b) {
        Term x = b.x;
        boolean single = b.lane == Lane.FLOAT;
        String name = op.name().toLowerCase(Locale.ROOT);
        return switch (op) {
            case DIVIDE -> x.div(b.y);
            case RECIPROCAL -> b.constant(1).div(x);
            case SQRT -> b.let((single ? "(float) " : "") + "Math.sqrt(x)", "x.lanewise(SQRT)");
            case EXP -> exp(b, x);
            case SIGMOID -> {
                Term small = exp(b, x.abs().neg());
                yield x.is(">=", 0).choose(b.constant(1), small).div(small.add(1));
            }
            case LOG -> single ? log(b) : b.plain("Math.log(x)");
            case TANH -> single ? tanh(b) : b.plain("StrictMath.tanh(x)");
            case SIN, COS -> single ? sine(b, op == Op.COS) : b.plain("Math." + name + "(x)");
            case TAN, ASIN, ACOS, ATAN, SINH, COSH, EXPM1, LOG1P, LOG10, FLOOR, CEIL -> b.plain("Math." + name + "(x)");
            case ASINH, ACOSH, ATANH, LOG2 -> b.plain("ScalarMath." + name + "(x)");
            case ROUND -> b.plain("Math.rint(x)");
            case TRUNC -> b.plain("x < 0 ? Math.ceil(x) : Math.floor(x)");
            case ATAN2, HYPOT -> b.plain("Math." + name + "(x, y)");
            case COPYSIGN -> b.plain("Math.copySign(x, y)");
            case LOGADDEXP -> b.plain("ScalarMath.logaddexp(x, y)");
            case ISINF -> x.abs().is("==", Double.POSITIVE_INFINITY);
            case ISFINITE -> x.abs().is("<", Double.POSITIVE_INFINITY);
            case SIGNBIT ->
                b.plainTest(single ? "Float.floatToRawIntBits(x) < 0" : "Double.doubleToRawLongBits(x) < 0");
            default -> null;
        };
    }

    /** 2^k times a series in what is left of x. The power is applied in halves, so that subnormal results come out. */
    private static Term exp(Body b, Term given) {
        boolean single = b.lane == Lane.FLOAT;
        Term limit = b.constant(single ? 105 : 750);
        Term floor = b.constant(single ? -105 : -750);
        Term x = given.is(">", limit).choose(limit, given.is("<", floor).choose(floor, given));
        double rounder = single ? 0x1.8p23 : 0x1.8p52;
        double bias = single ? 127 : 1023;
        Term k = x.mul(1 / StrictMath.log(2)).add(rounder).add(-rounder);
        Term half = k.mul(0.5).add(rounder + bias);
        Term rest = k.add(rounder + 2 * bias).sub(half).add(rounder);
        return series(b, x, k).mul(power(b, half)).mul(power(b, rest));
    }

    /** e^(x - k ln 2). The logarithm is in two parts, of which the first has few enough bits to multiply exactly. */
    private static Term series(Body b, Term x, Term k) {
        boolean single = b.lane == Lane.FLOAT;
        Term r = x.sub(k.mul(single ? 0x1.63p-1 : 0x1.62e42feep-1))
                .sub(k.mul(single ? -2.1219444005469057e-4 : 1.9082149292705877e-10));
        double[] terms = new double[single ? 6 : 12];
        double factorial = 1;
        for (int i = 0; i < terms.length; i++) {
            factorial *= i + 2;
            terms[i] = 1 / factorial;
        }
        return r.mul(r).mul(r.horner(terms)).add(r).add(1);
    }

    /** Moves a biased exponent from the lowest bits to its place. */
    private static Term power(Body b, Term biased) {
        return b.lane == Lane.FLOAT
                ? b.let(
                        "Float.intBitsToFloat(Float.floatToRawIntBits($0) << 23)",
                        "$0.reinterpretAsInts().lanewise(LSHL, 23).reinterpretAsFloats()",
                        biased)
                : b.let(
                        "Double.longBitsToDouble(Double.doubleToRawLongBits($0) << 52)",
                        "$0.reinterpretAsLongs().lanewise(LSHL, 52).reinterpretAsDoubles()",
                        biased);
    }

    /** x is 2^e m with m between the roots of 1/2 and 2, and ln m is 2 atanh((m - 1) / (m + 1)). */
    private static Term log(Body b) {
        Term x = b.x;
        Term subnormal = x.is("<", Float.MIN_NORMAL);
        Term bits = b.let(
                "Float.floatToRawIntBits($0) - 0x3f3504f3",
                "$0.reinterpretAsInts().lanewise(SUB, 0x3f3504f3)",
                subnormal.choose(x.mul(0x1p23), x));
        Term e = b.let(
                        "Float.intBitsToFloat(($0 >> 23) + 0x4b400000)",
                        "$0.lanewise(ASHR, 23).lanewise(ADD, 0x4b400000).reinterpretAsFloats()",
                        bits)
                .sub(subnormal.choose(b.constant(0x1.8p23 + 23), b.constant(0x1.8p23)));
        Term f = b.let(
                        "Float.intBitsToFloat(($0 & 0x7fffff) + 0x3f3504f3)",
                        "$0.lanewise(AND, 0x7fffff).lanewise(ADD, 0x3f3504f3).reinterpretAsFloats()",
                        bits)
                .add(-1);
        Term s = f.div(f.add(2));
        Term square = s.mul(s);
        Term ofM = f.sub(s.mul(f.sub(square.mul(square.horner(2 / 3.0, 2 / 5.0, 2 / 7.0, 2 / 9.0)))));
        Term value = ofM.add(e.mul(-2.1219444005469057e-4)).add(e.mul(0x1.63p-1));
        Term outside = x.is("==", 0).choose(b.constant(Double.NEGATIVE_INFINITY), b.constant(Double.NaN));
        return x.is(">", 0).choose(x.is("<", Double.POSITIVE_INFINITY).choose(value, x), outside);
    }

    /**
     * Takes off k quarter turns, in parts short enough to multiply exactly and with the rounding errors kept, and picks
     * the Taylor series and the sign by k.
     */
    private static Term sine(Body b, boolean cosine) {
        Term x = b.x;
        b.unless(x.abs().is(">", 1500), cosine ? "Math.cos(x)" : "Math.sin(x)");
        double first = Math.rint(Math.PI / 2 * 0x1p13) / 0x1p13;
        double second = Math.rint((Math.PI / 2 - first) * 0x1p27) / 0x1p27;
        double third = Math.rint((Math.PI / 2 - first - second) * 0x1p41) / 0x1p41;
        double last = Math.PI / 2 - first - second - third + 6.123233995736766e-17; // What the double lacks of pi / 2.
        Term k = x.mul(2 / Math.PI).add(0x1.8p23).add(-0x1.8p23);
        Term coarse = x.sub(k.mul(first));
        Term step = k.mul(second);
        Term finer = coarse.sub(step);
        Term small = k.mul(third);
        Term r = finer.sub(small);
        Term lost = coarse.sub(finer).sub(step).add(finer.sub(r).sub(small)).sub(k.mul(last));
        Term square = r.mul(r);
        Term odd = r.add(r.mul(square)
                .mul(square.horner(-1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0))
                .add(lost));
        Term even = square.horner(1, -1 / 2.0, 1 / 24.0, -1 / 720.0, 1 / 40320.0, -1 / 3628800.0);
        Term turns = (cosine ? k.add(1) : k).mul(0.25);
        Term part = turns.sub(turns.add(0x1.8p23).add(-0x1.8p23));
        Term size = part.abs().is("==", 0.25).choose(even, odd);
        Term value = part.add(-0.125).abs().is(">", 0.25).choose(size.neg(), size);
        return cosine ? value : x.is("==", 0).choose(x, value);
    }

    /** The Taylor series near 0, and 1 - 2 / (e^2|x| + 1) elsewhere. From 10 on, the result rounds to 1. */
    private static Term tanh(Body b) {
        Term x = b.x;
        Term size = x.abs();
        Term twice = size.is(">", 10).choose(b.constant(20), size.add(size));
        Term biased = twice.mul(1 / StrictMath.log(2)).add(0x1.8p23 + 127);
        Term grown = series(b, twice, biased.add(-0x1.8p23 - 127)).mul(power(b, biased));
        Term far = b.constant(1).sub(b.constant(2).div(grown.add(1)));
        Term near = x.mul(x.mul(x)
                .horner(
                        1,
                        -1 / 3.0,
                        2 / 15.0,
                        -17 / 315.0,
                        62 / 2835.0,
                        -1382 / 155925.0,
                        21844 / 6081075.0,
                        -929569 / 638512875.0,
                        6404582 / 10854718875.0));
        return size.is("<", 0.55).choose(near, x.is("<", 0).choose(far.neg(), far));
    }
}
