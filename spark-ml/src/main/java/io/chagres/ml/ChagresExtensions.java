package io.chagres.ml;

import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.encoders.ExpressionEncoder;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import scala.Function1;
import scala.Option;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.immutable.Seq;
import scala.collection.mutable.ListBuffer;
import scala.runtime.BoxedUnit;

/**
 * For {@code spark.sql.extensions}. Each setting {@code spark.chagres.function.NAME=PATH} gives every session the
 * function that {@link ModelFunctions#register} would. A bad model stops the session from starting.
 */
public final class ChagresExtensions implements Function1<SparkSessionExtensions, BoxedUnit> {
    private static final String PREFIX = "spark.chagres.function.";

    @Override
    public BoxedUnit apply(SparkSessionExtensions extensions) {
        SparkContext spark = SparkContext.getOrCreate();
        for (Tuple2<String, String> setting : spark.getConf().getAll()) {
            if (setting._1().regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
                String name = setting._1().substring(PREFIX.length());
                ModelFunctions.Call call =
                        ModelFunctions.load(spark, name, setting._2().strip());
                Function1<Seq<Expression>, Expression> builder = arguments -> expression(name, call, arguments);
                extensions.injectFunction(new Tuple3<>(
                        new FunctionIdentifier(name),
                        new ExpressionInfo(ChagresExtensions.class.getName(), name),
                        builder));
            }
        }
        return BoxedUnit.UNIT;
    }

    private static Expression expression(String name, ModelFunctions.Call call, Seq<Expression> arguments) {
        if (arguments.size() != 1) {
            throw new IllegalArgumentException(
                    name + ": it takes one array or vector, but was given " + arguments.size() + " arguments");
        }
        return new ScalaUDF(
                call,
                ModelFunctions.RESULT,
                arguments,
                new ListBuffer<Option<ExpressionEncoder<?>>>().toList(),
                Option.empty(),
                Option.apply(name),
                true,
                true);
    }
}
