package io.chagres.sql;

import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.BoxedUnit;

/**
 * The value of {@code spark.sql.extensions}. It works with any shuffle manager, and {@code spark.chagres.sql.enabled}
 * switches it for a session.
 */
public final class ChagresSqlExtensions extends scala.runtime.AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
    /** Called by Spark. */
    public ChagresSqlExtensions() {}

    /** Called by Spark, when it makes a session. */
    @Override
    public BoxedUnit apply(SparkSessionExtensions extensions) {
        extensions.injectColumnar(session -> Installation.rule(session.sparkContext()));
        return BoxedUnit.UNIT;
    }
}
