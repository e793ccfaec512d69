package io.chagres.tensor.internal.loops;

import io.chagres.tensor.internal.loops.Body.Term;
import java.util.List;
import java.util.function.Function;

/** The loops over rows that layers are made of. {@link RowSource} writes each in scalars and in vectors. */
final class RowFormulas {
    /**
     * @param operands their names. A sign before one says what it is: {@code >} is written, {@code +} is read and
     *     written, {@code :} has one value for each row, and {@code #} is a number
     * @param results the values of the written operands, given all operands by name
     */
    record Formula(String name, String operands, Function<Function<String, Term>, List<Term>> results) {}

    static final List<Formula> ALL = List.of(
            one("fill", ">out #k", v -> v.apply("k")),
            one("copy", ">out a", v -> v.apply("a")),
            one("add", ">out a b", v -> v.apply("a").add(v.apply("b"))),
            one("subtract", ">out a b", v -> v.apply("a").sub(v.apply("b"))),
            one("multiply", ">out a b", v -> v.apply("a").mul(v.apply("b"))),
            one("divide", ">out a b", v -> v.apply("a").div(v.apply("b"))),
            one("raiseTo", "+out a", v -> v.apply("a").is(">", v.apply("out")).choose(v.apply("a"), v.apply("out"))),
            one("addScaled", "+out a #k", v -> v.apply("a").mul(v.apply("k")).add(v.apply("out"))),
            one(
                    "scaledProduct",
                    ">out a b #k",
                    v -> v.apply("a").mul(v.apply("b")).mul(v.apply("k"))),
            one("multiplyAdd", ">out a b c", v -> v.apply("a").mul(v.apply("b")).add(v.apply("c"))),
            one("centredProduct", ">out a mean b", v -> centred(v).mul(v.apply("b"))),
            one(
                    "centredMultiplyAdd",
                    ">out a mean b c",
                    v -> centred(v).mul(v.apply("b")).add(v.apply("c"))),
            one(
                    "addCentredSquare",
                    "+out a mean",
                    v -> centred(v).mul(centred(v)).add(v.apply("out"))),
            one("centreRows", ">out a :mean", RowFormulas::centred),
            one("divideRows", ">out a :divisor", v -> v.apply("a").div(v.apply("divisor"))),
            one(
                    "addFour",
                    "+out a b c d",
                    v -> v.apply("out")
                            .add(v.apply("a"))
                            .add(v.apply("b"))
                            .add(v.apply("c"))
                            .add(v.apply("d"))),
            one("scaleRows", ">out a :factor", v -> v.apply("a").mul(v.apply("factor"))),
            one(
                    "normGrad",
                    ">out a :mean unit :along :factor",
                    v -> centred(v).sub(v.apply("unit").mul(v.apply("along"))).mul(v.apply("factor"))),
            one(
                    "sigmoidGrad",
                    ">out a b gate",
                    v -> v.apply("a")
                            .mul(v.apply("b"))
                            .mul(v.apply("gate"))
                            .mul(v.apply("gate").neg().add(1))),
            one(
                    "tanhGrad",
                    ">out a b gate",
                    v -> v.apply("a")
                            .mul(v.apply("b"))
                            .mul(v.apply("gate").mul(v.apply("gate")).neg().add(1))),
            one(
                    "addWhereTaken",
                    "+out a taken #tap",
                    v -> v.apply("taken")
                            .is("==", v.apply("tap"))
                            .choose(v.apply("out").add(v.apply("a")), v.apply("out"))),
            one("moveMean", "+out a #share", v -> towards(v, v.apply("a"))),
            one("moveMeanSquare", "+out a #share", v -> towards(v, v.apply("a").mul(v.apply("a")))),
            one(
                    "adamStep",
                    "+out mean square #rate #epsilon #kept",
                    v -> v.apply("out")
                            .mul(v.apply("kept"))
                            .sub(v.apply("mean")
                                    .mul(v.apply("rate"))
                                    .div(v.apply("square").sqrt().add(v.apply("epsilon"))))),
            new Formula("momentumStep", "+out +velocity a #momentum #rate", v -> {
                Term velocity = v.apply("velocity").mul(v.apply("momentum")).add(v.apply("a"));
                return List.of(v.apply("out").sub(velocity.mul(v.apply("rate"))), velocity);
            }),
            new Formula("takeLargest", "+out +taken a #tap", v -> {
                Term a = v.apply("a");
                Term wins = a.is(">=", v.apply("out")).or(a.is("!=", a));
                return List.of(wins.choose(a, v.apply("out")), wins.choose(v.apply("tap"), v.apply("taken")));
            }));

    private RowFormulas() {}

    private static Formula one(String name, String operands, Function<Function<String, Term>, Term> result) {
        return new Formula(name, operands, v -> List.of(result.apply(v)));
    }

    /** A running mean, moved its share of the way to a new value. */
    private static Term towards(Function<String, Term> v, Term value) {
        return value.sub(v.apply("out")).mul(v.apply("share")).add(v.apply("out"));
    }

    private static Term centred(Function<String, Term> v) {
        return v.apply("a").sub(v.apply("mean"));
    }
}
