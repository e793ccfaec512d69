package io.chagres.tensor.internal.loops;

import io.chagres.tensor.internal.loops.Body.Term;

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
            case RELU ->
                b.let(
                        b.lane.real() ? "Branchless.relu(x)" : "Math.max(x, 0)",
                        "$0.blend($1, $0.compare(LE, $1))",
                        x,
                        b.constant(0));
            case SIGN -> x.is(">", 0).choose(b.constant(1), x.is("<", 0).choose(b.constant(-1), x.abs()));
            case EQUAL -> x.is("==", y);
            case NOT_EQUAL -> x.is("!=", y);
            case LESS -> b.lane.real() ? b.let("Branchless.less(x, y)", "x.compare(LT, y)") : x.is("<", y);
            case LESS_EQUAL -> x.is("<=", y);
            case GREATER -> b.lane.real() ? b.let("Branchless.less(y, x)", "x.compare(GT, y)") : x.is(">", y);
            case GREATER_EQUAL -> x.is(">=", y);
            case ISNAN -> x.is("!=", x);
            case WHERE -> b.let("Branchless.where(x, y, z)", "z.blend(y, x.compare(NE, $0))", b.constant(0));
            case POW -> b.single() ? Powers.pow(b) : b.plain("ScalarMath.pow(x, y)");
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
            case FLOOR_DIVIDE -> b.plain("ScalarMath.floorDivide(x, y)");
            case REMAINDER -> b.plain("ScalarMath.remainder(x, y)");
            case FLOOR, CEIL, ROUND, TRUNC -> x;
            case ISINF -> x.is("!=", x);
            case ISFINITE -> x.is("==", x);
            case SIGNBIT -> x.is("<", 0);
            default -> null;
        };
    }

    private static Term ofReals(Op op, Body b) {
        Term x = b.x;
        return switch (op) {
            case DIVIDE -> x.div(b.y);
            case RECIPROCAL -> b.constant(1).div(x);
            case SQRT -> x.sqrt();
            case EXP -> Exponentials.exp(b, x);
            case EXPM1 -> Exponentials.expm1(b);
            case SIGMOID -> Exponentials.sigmoid(b);
            case GELU, GELU_GRAD -> Gaussian.gelu(b, op == Op.GELU_GRAD);
            case ERF -> Gaussian.erf(b);
            case NEXTAFTER -> b.plain("Math.nextAfter(x, y)");
            case SINH -> Exponentials.sinh(b);
            case COSH -> Exponentials.cosh(b);
            case TANH -> Exponentials.tanh(b);
            case LOG -> Logarithms.log(b);
            case LOG2 -> Logarithms.log2(b);
            case LOG10 -> Logarithms.log10(b);
            case LOG1P -> Logarithms.log1p(b, x);
            case ASINH -> Logarithms.asinh(b);
            case ACOSH -> Logarithms.acosh(b);
            case ATANH -> Logarithms.atanh(b);
            case LOGADDEXP -> Logarithms.logaddexp(b);
            case SIN, COS -> Angles.sine(b, op == Op.COS);
            case TAN -> Angles.tan(b);
            case ASIN, ACOS -> Angles.arcSine(b, op == Op.ACOS);
            case ATAN -> Angles.arcTangent(b, x, b.constant(1), "Math.atan(x)");
            case ATAN2 -> Angles.arcTangent(b, x, b.y, "Math.atan2(x, y)");
            case HYPOT -> Angles.hypot(b);
            case ROUND -> Roundings.round(b, x);
            case FLOOR -> Roundings.floor(b, x);
            case CEIL -> Roundings.floor(b, x.neg()).neg();
            case TRUNC -> Roundings.floor(b, x.abs()).withSignOf(x);
            case REMAINDER, FLOOR_DIVIDE -> Roundings.divide(b, op == Op.REMAINDER);
            case COPYSIGN -> x.withSignOf(b.y);
            case ISINF -> x.abs().is("==", Double.POSITIVE_INFINITY);
            case ISFINITE -> x.abs().is("<", Double.POSITIVE_INFINITY);
            case SIGNBIT -> b.constant(1).withSignOf(x).is("<", 0);
            default -> null;
        };
    }
}
