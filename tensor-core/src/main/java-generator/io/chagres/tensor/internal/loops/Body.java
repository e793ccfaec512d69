package io.chagres.tensor.internal.loops;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** One formula, written down twice at once: in scalars and in vectors. That is why the two give the same bits. */
final class Body {
    final Lane lane;
    final List<String> scalar = new ArrayList<>();
    final List<String> vector = new ArrayList<>();
    final Term x = new Term("x", "x");
    final Term y = new Term("y", "y");
    final Term z = new Term("z", "z");
    boolean vectorized = true;

    private final List<String> constants;

    Body(Lane lane, List<String> constants) {
        this.lane = lane;
        this.constants = constants;
    }

    boolean single() {
        return lane == Lane.FLOAT;
    }

    double pick(double forFloat, double forDouble) {
        return single() ? forFloat : forDouble;
    }

    int fractionBits() {
        return single() ? 23 : 52;
    }

    double bias() {
        return pick(127, 1023);
    }

    /** Adding it rounds a small number to a whole one, which is then in the lowest bits. */
    double rounder() {
        return pick(0x1.8p23, 0x1.8p52);
    }

    Term constant(double value) {
        String literal = lane.literal(value);
        if (!constants.contains(literal)) {
            constants.add(literal);
        }
        return new Term(literal, "K" + constants.indexOf(literal));
    }

    /** A step. In both forms, {@code $0} and so on stand for the operands. */
    Term let(String scalarForm, String vectorForm, Term... operands) {
        String name = "t" + scalar.size();
        for (int i = 0; i < operands.length; i++) {
            scalarForm = scalarForm.replace("$" + i, operands[i].scalarName);
            vectorForm = vectorForm.replace("$" + i, operands[i].vectorName);
        }
        scalar.add("var " + name + " = " + scalarForm + ";");
        vector.add("var " + name + " = " + vectorForm + ";");
        return new Term(name, name);
    }

    /**
     * Leaves the elements for which a condition holds to a formula that has no vector form. A vector with any such lane
     * goes through the scalar loop.
     */
    void unless(Term condition, String form) {
        scalar.add("if (%s) return (%s) %s;".formatted(condition.scalarName, lane.primitive(), form));
        vector.add(
                "if (%1$s.anyTrue()) { PLAIN(out, o + i * %2$s, a, p + i * %2$s, b, q + i * %2$s, c, r + i * %2$s, LANES); continue; }"
                        .formatted(condition.vectorName, lane.width));
    }

    /** A whole formula in {@code x} and {@code y} that has no vector form. */
    Term plain(String form) {
        vectorized = false;
        return let("(" + lane.primitive() + ") (" + form + ")", "");
    }

    /** A value or a condition. */
    final class Term {
        final String scalarName;
        final String vectorName;

        private Term(String scalarName, String vectorName) {
            this.scalarName = scalarName;
            this.vectorName = vectorName;
        }

        Term infix(String sign, String operator, Term other) {
            return let("$0 " + sign + " $1", "$0.lanewise(" + operator + ", $1)", this, other);
        }

        Term add(Term other) {
            return infix("+", "ADD", other);
        }

        Term add(double number) {
            return add(constant(number));
        }

        Term sub(Term other) {
            return infix("-", "SUB", other);
        }

        Term mul(Term other) {
            return infix("*", "MUL", other);
        }

        Term mul(double number) {
            return mul(constant(number));
        }

        Term div(Term other) {
            return infix("/", "DIV", other);
        }

        Term neg() {
            return let("-$0", "$0.lanewise(NEG)", this);
        }

        Term abs() {
            return let("Math.abs($0)", "$0.lanewise(ABS)", this);
        }

        Term sqrt() {
            return let("(" + lane.primitive() + ") Math.sqrt($0)", "$0.lanewise(SQRT)", this);
        }

        /** The nearest whole number, to one that is far smaller than the rounder. */
        Term nearestSmall() {
            return add(rounder()).add(-rounder());
        }

        /** A NaN stays. */
        Term clamp(double size) {
            return is(">", size).choose(constant(size), is("<", -size).choose(constant(-size), this));
        }

        Term bits() {
            return single()
                    ? let("Float.floatToRawIntBits($0)", "$0.reinterpretAsInts()", this)
                    : let("Double.doubleToRawLongBits($0)", "$0.reinterpretAsLongs()", this);
        }

        /** An operation on {@link #bits}. */
        Term with(String sign, String operator, long number) {
            String literal = single() ? Integer.toString((int) number) : number + "L";
            return let("$0 " + sign + " " + literal, "$0.lanewise(" + operator + ", " + literal + ")", this);
        }

        /** Undoes {@link #bits}. */
        Term real() {
            return single()
                    ? let("Float.intBitsToFloat($0)", "$0.reinterpretAsFloats()", this)
                    : let("Double.longBitsToDouble($0)", "$0.reinterpretAsDoubles()", this);
        }

        Term withSignOf(Term other) {
            return abs().bits()
                    .infix("|", "OR", other.bits().with("&", "AND", -1L << (8 * lane.width - 1)))
                    .real();
        }

        Term and(Term other) {
            return let("$0 && $1", "$0.and($1)", this, other);
        }

        Term or(Term other) {
            return let("$0 || $1", "$0.or($1)", this, other);
        }

        /** True for NaN too. */
        Term isOutside(double least, double most) {
            return let("!$0", "$0.not()", is(">=", least).and(is("<=", most)));
        }

        Term is(String sign, Term other) {
            String operator = List.of("LT", "LE", "GT", "GE", "EQ", "NE")
                    .get(List.of("<", "<=", ">", ">=", "==", "!=").indexOf(sign));
            return let("$0 " + sign + " $1", "$0.compare(" + operator + ", $1)", this, other);
        }

        Term is(String sign, double number) {
            return is(sign, constant(number));
        }

        Term choose(Term ifTrue, Term ifFalse) {
            return let("$0 ? $1 : $2", "$2.blend($1, $0)", this, ifTrue, ifFalse);
        }

        /** Like {@link #choose}, for a condition that goes either way at random. Integers are chosen with no branch. */
        Term chooseAtRandom(Term ifTrue, Term ifFalse) {
            String toBits = single() ? "Float.floatToRawIntBits" : "Double.doubleToRawLongBits";
            String toReal = single() ? "Float.intBitsToFloat" : "Double.longBitsToDouble";
            return let(
                    "%2$s(%1$s($2) ^ (%1$s($1) ^ %1$s($2)) & ($0 ? -1 : 0))".formatted(toBits, toReal),
                    "$2.blend($1, $0)",
                    this,
                    ifTrue,
                    ifFalse);
        }

        /** x plus the next terms of a series in odd powers, where term n has the power 2n + 1. */
        Term oddSeries(IntToDoubleFunction coefficient, int terms) {
            Term square = mul(this);
            return add(mul(square)
                    .mul(square.horner(IntStream.rangeClosed(1, terms)
                            .mapToDouble(coefficient)
                            .toArray())));
        }

        /** The polynomial with these coefficients, the constant first. A long one is two chains, which the processor overlaps. */
        Term horner(double... coefficients) {
            if (coefficients.length < 8) {
                return chain(coefficients, 0, 1);
            }
            Term square = mul(this);
            return square.chain(coefficients, 0, 2).add(mul(square.chain(coefficients, 1, 2)));
        }

        /** The same polynomial by Estrin's scheme, whose longest chain of steps grows only with the logarithm of the degree. */
        Term inPairs(double... coefficients) {
            List<Term> terms =
                    Arrays.stream(coefficients).mapToObj(Body.this::constant).toList();
            for (Term power = this; ; power = power.mul(power)) {
                List<Term> paired = new ArrayList<>();
                for (int i = 0; i < terms.size(); i += 2) {
                    paired.add(
                            i + 1 < terms.size() ? terms.get(i + 1).mul(power).add(terms.get(i)) : terms.get(i));
                }
                if (paired.size() == 1) {
                    return paired.getFirst();
                }
                terms = paired;
            }
        }

        private Term chain(double[] coefficients, int first, int step) {
            int last = coefficients.length - 1 - (coefficients.length - 1 - first) % step;
            Term sum = constant(coefficients[last]);
            for (int i = last - step; i >= 0; i -= step) {
                sum = mul(sum).add(coefficients[i]);
            }
            return sum;
        }
    }
}
