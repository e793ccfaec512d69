package io.chagres.tensor.internal.loops;

import java.util.Locale;

/** The elementwise operations, each with its number of operands and the rule for its types. */
public enum Op {
    ADD(2, Rule.ANY),
    MULTIPLY(2, Rule.ANY),
    MAXIMUM(2, Rule.ANY),
    MINIMUM(2, Rule.ANY),
    ABS(1, Rule.ANY),
    RELU(1, Rule.ANY),
    FLOOR(1, Rule.ANY),
    CEIL(1, Rule.ANY),
    ROUND(1, Rule.ANY),
    TRUNC(1, Rule.ANY),
    WHERE(3, Rule.ANY),
    SUBTRACT(2, Rule.NO_BOOL),
    NEGATIVE(1, Rule.NO_BOOL),
    SIGN(1, Rule.NO_BOOL),
    SQUARE(1, Rule.NUMBER),
    POW(2, Rule.NUMBER),
    FLOOR_DIVIDE(2, Rule.NUMBER),
    REMAINDER(2, Rule.NUMBER),
    DIVIDE(2, Rule.QUOTIENT),
    RECIPROCAL(1, Rule.QUOTIENT),
    SQRT(1, Rule.REAL),
    EXP(1, Rule.REAL),
    EXPM1(1, Rule.REAL),
    LOG(1, Rule.REAL),
    LOG1P(1, Rule.REAL),
    LOG2(1, Rule.REAL),
    LOG10(1, Rule.REAL),
    SIN(1, Rule.REAL),
    COS(1, Rule.REAL),
    TAN(1, Rule.REAL),
    ASIN(1, Rule.REAL),
    ACOS(1, Rule.REAL),
    ATAN(1, Rule.REAL),
    SINH(1, Rule.REAL),
    COSH(1, Rule.REAL),
    TANH(1, Rule.REAL),
    ASINH(1, Rule.REAL),
    ACOSH(1, Rule.REAL),
    ATANH(1, Rule.REAL),
    SIGMOID(1, Rule.REAL),
    GELU(1, Rule.REAL),
    GELU_GRAD(1, Rule.REAL),
    ERF(1, Rule.REAL),
    NEXTAFTER(2, Rule.REAL),
    ATAN2(2, Rule.REAL),
    HYPOT(2, Rule.REAL),
    COPYSIGN(2, Rule.REAL),
    LOGADDEXP(2, Rule.REAL),
    EQUAL(2, Rule.TEST),
    NOT_EQUAL(2, Rule.TEST),
    LESS(2, Rule.TEST),
    LESS_EQUAL(2, Rule.TEST),
    GREATER(2, Rule.TEST),
    GREATER_EQUAL(2, Rule.TEST),
    ISNAN(1, Rule.TEST),
    ISINF(1, Rule.TEST),
    ISFINITE(1, Rule.TEST),
    SIGNBIT(1, Rule.TEST),
    LOGICAL_AND(2, Rule.LOGIC),
    LOGICAL_OR(2, Rule.LOGIC),
    LOGICAL_XOR(2, Rule.LOGIC),
    LOGICAL_NOT(1, Rule.LOGIC),
    BITWISE_AND(2, Rule.BITS),
    BITWISE_OR(2, Rule.BITS),
    BITWISE_XOR(2, Rule.BITS),
    BITWISE_INVERT(1, Rule.BITS),
    BITWISE_LEFT_SHIFT(2, Rule.SHIFT),
    BITWISE_RIGHT_SHIFT(2, Rule.SHIFT);

    /** What becomes of the operands' promoted type. */
    public enum Rule {
        /** It stays. */
        ANY,
        /** It stays, and bool is refused. */
        NO_BOOL,
        /** Bool becomes int8. */
        NUMBER,
        /** Integers and bool become float64. */
        QUOTIENT,
        /** Integers and bool become the smallest floating type that holds them. */
        REAL,
        /** It stays for comparing, and the result is bool. */
        TEST,
        /** It becomes bool. */
        LOGIC,
        /** It stays, and floating types are refused. */
        BITS,
        /** Bool becomes int8, and floating types are refused. */
        SHIFT
    }

    private final int arity;
    private final Rule rule;
    private final String operation;

    Op(int arity, Rule rule) {
        this.arity = arity;
        this.rule = rule;
        StringBuilder camel = new StringBuilder(name().toLowerCase(Locale.ROOT));
        for (int at = camel.indexOf("_"); at >= 0; at = camel.indexOf("_")) {
            camel.deleteCharAt(at).setCharAt(at, Character.toUpperCase(camel.charAt(at)));
        }
        this.operation = camel.toString();
    }

    public int arity() {
        return arity;
    }

    public Rule rule() {
        return rule;
    }

    /** The name of its public method. */
    public String operation() {
        return operation;
    }
}
