package io.chagres.ml;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSessionExtensions;
import org.slf4j.LoggerFactory;
import scala.Function1;
import scala.runtime.BoxedUnit;

/**
 * For {@code spark.sql.extensions}. Each setting {@code spark.chagres.function.NAME=PATH} gives every session the
 * function that {@code ModelFunctions.register} would, with the options in {@code spark.chagres.function.NAME.OPTION}. A
 * bad model stops the session from starting.
 *
 * <p>It is safe in a cluster's default settings. On a Java before 25, or on a Spark that lacks what Chagres needs, it
 * warns once and adds nothing.
 */
@SuppressWarnings("RequireExplicitNullMarking") // That annotation needs Java 9. Nothing here is null.
public final class ChagresExtensions implements Function1<SparkSessionExtensions, BoxedUnit> {
    private static final double JAVA_25_CLASS_VERSION = 69;
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    @Override
    public BoxedUnit apply(SparkSessionExtensions extensions) {
        if (Double.parseDouble(System.getProperty("java.class.version")) < JAVA_25_CLASS_VERSION) {
            stepAside("it needs Java 25, and this is Java " + System.getProperty("java.specification.version"));
            return BoxedUnit.UNIT;
        }
        try {
            functions().accept(extensions);
        } catch (ReflectiveOperationException | LinkageError e) {
            stepAside("it cannot be loaded on this Spark: " + e);
        }
        return BoxedUnit.UNIT;
    }

    @SuppressWarnings("unchecked") // The class is ours.
    private static Consumer<SparkSessionExtensions> functions() throws ReflectiveOperationException {
        return (Consumer<SparkSessionExtensions>) Class.forName("io.chagres.ml.ConfiguredFunctions")
                .asSubclass(Consumer.class)
                .getDeclaredConstructor()
                .newInstance();
    }

    private static void stepAside(String why) {
        if (!WARNED.getAndSet(true)) {
            LoggerFactory.getLogger(ChagresExtensions.class)
                    .warn("Chagres adds no SQL functions, because {}. Queries that call none run as usual.", why);
        }
    }
}
