package io.chagres.tensor.kernel;

import java.util.ArrayList;
import java.util.List;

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
        scalar.add("if (%s) { outRun.set(%s, i * %s, (%s) %s); continue; }"
                .formatted(condition.scalarName, lane.layout(), lane.width, lane.primitive(), form));
        vector.add("if (%1$s.anyTrue()) { TWIN(out, o + i * %2$s, a, p + i * %2$s, b, q, c, r, LANES); continue; }"
                .formatted(condition.vectorName, lane.width));
    }

    /** A whole formula in {@code x} and {@code y} that has no vector form. */
    Term plain(String form) {
        vectorized = false;
        return let("(" + lane.primitive() + ") (" + form + ")", "");
    }

    Term plainTest(String form) {
        vectorized = false;
        return let(form, "");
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

        /** The polynomial with these coefficients, the constant first. */
        Term horner(double... coefficients) {
            Term sum = constant(coefficients[coefficients.length - 1]);
            for (int i = coefficients.length - 2; i >= 0; i--) {
                sum = mul(sum).add(coefficients[i]);
            }
            return sum;
        }
    }
}
