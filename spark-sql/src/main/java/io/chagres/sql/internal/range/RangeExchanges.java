package io.chagres.sql.internal.range;

import io.chagres.sql.internal.catalyst.Unsupported;
import io.chagres.sql.internal.sort.RowOrder;
import java.lang.reflect.Constructor;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.plans.physical.RangePartitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.SimpleCompiler;
import org.jspecify.annotations.Nullable;

/**
 * Makes the exchange for an {@code ORDER BY}.
 *
 * <p>Adaptive execution must still see Spark's own exchange with its ranges, but that exchange compares whole rows, and has
 * no hook. So the plan gets a subclass, whose shuffle is that of a twin. The twin is a plain exchange, whose partitioning
 * poses as a hash, because for a hash Spark asks the partitioning for the expression.
 *
 * <p>Spark's Janino compiles the subclass, because the constructor differs between Spark's lines.
 */
public final class RangeExchanges {
    private static final String SOURCE = """
            import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;

            public final class ChagresRangeExchangeExec extends ShuffleExchangeExec {
                private final transient ShuffleExchangeExec twin;

                public ChagresRangeExchangeExec(PARAMETERS) {
                    super(ARGUMENTS);
                    twin = MAKER.twin(this);
                }

                public ShuffleExchangeExec copy(PARAMETERS) { return new ChagresRangeExchangeExec(ARGUMENTS); }
                public String nodeName() { return "ChagresRangeExchange"; }
                public boolean canEqual(Object other) { return other instanceof ChagresRangeExchangeExec; }
                public boolean equals(Object other) { return canEqual(other) && super.equals(other); }
                public org.apache.spark.ShuffleDependency shuffleDependency() { return twin.shuffleDependency(); }
                public org.apache.spark.rdd.RDD inputRDD() { return twin.inputRDD(); }
                public scala.collection.immutable.Map metrics() { return twin.metrics(); }
                public scala.collection.immutable.Map readMetrics() { return twin.readMetrics(); }
                public scala.collection.immutable.List jsonFields() { return MAKER.plain(this).jsonFields(); }
                public Object writeReplace() { return MAKER.plain(this); }
            }
            """;

    private static @Nullable Constructor<?> subclass;

    private RangeExchanges() {}

    public static SparkPlan of(ShuffleExchangeExec stock, RangePartitioning ranges) throws Unsupported {
        RowOrder.ofProjected(ranges.ordering(), stock.child().output());
        try {
            Bounds.sparksBounds();
            return (SparkPlan) subclass().newInstance(fields(stock));
        } catch (ReflectiveOperationException | CompileException | LinkageError e) {
            throw new Unsupported("this build of Spark has another exchange or range partitioner: " + e);
        }
    }

    private static Constructor<?> stockConstructor() {
        return ShuffleExchangeExec.class.getConstructors()[0];
    }

    private static synchronized Constructor<?> subclass() throws CompileException, ClassNotFoundException {
        if (subclass == null) {
            StringJoiner parameters = new StringJoiner(", ");
            StringJoiner arguments = new StringJoiner(", ");
            Class<?>[] types = stockConstructor().getParameterTypes();
            for (int i = 0; i < types.length; i++) {
                parameters.add(types[i].getName() + " field" + i);
                arguments.add("field" + i);
            }
            SimpleCompiler compiler = new SimpleCompiler();
            compiler.setParentClassLoader(RangeExchanges.class.getClassLoader());
            compiler.cook(SOURCE.replace("PARAMETERS", parameters.toString())
                    .replace("ARGUMENTS", arguments.toString())
                    .replace("MAKER", RangeExchanges.class.getName()));
            subclass = compiler.getClassLoader()
                    .loadClass("ChagresRangeExchangeExec")
                    .getConstructors()[0];
        }
        return subclass;
    }

    private static Object[] fields(ShuffleExchangeExec exchange) {
        return IntStream.range(0, exchange.productArity())
                .mapToObj(exchange::productElement)
                .toArray();
    }

    /** Called by the subclass. This is what tasks get, since executors do not have that class. */
    public static ShuffleExchangeExec plain(ShuffleExchangeExec exchange) {
        return stock(fields(exchange));
    }

    /** Called by the subclass. */
    public static ShuffleExchangeExec twin(ShuffleExchangeExec exchange) {
        Object[] fields = fields(exchange);
        if (exchange.outputPartitioning() instanceof RangePartitioning ranges) {
            fields[0] = new RangesAsHash(new Bounds(ranges, exchange.child().output(), exchange::inputRDD));
        }
        return stock(fields);
    }

    private static ShuffleExchangeExec stock(Object[] fields) {
        try {
            return (ShuffleExchangeExec) stockConstructor().newInstance(fields);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Chagres cannot copy an exchange of this build of Spark", e);
        }
    }
}
