package io.chagres.ml.internal.models;

import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Expression;
import scala.Function1;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * A model as a SQL function, on the driver.
 *
 * @param call makes a call from the arguments in a query, or says what is wrong with them
 * @param release frees the model wherever it is loaded. Queries that were made before still work.
 */
public record Definition(Function<List<Expression>, Expression> call, Runnable release)
        implements Function1<Seq<Expression>, Expression> {
    /** For a function of one argument, which {@code expected} describes. */
    public static Definition ofOne(
            String name, String expected, Function<Expression, Expression> call, Runnable release) {
        return new Definition(
                arguments -> {
                    if (arguments.size() != 1) {
                        throw new IllegalArgumentException(name + ": it takes one " + expected + ", but was given "
                                + arguments.size() + " arguments");
                    }
                    return call.apply(arguments.getFirst());
                },
                release);
    }

    @Override
    public Expression apply(Seq<Expression> arguments) {
        return call.apply(CollectionConverters.asJava(arguments));
    }
}
