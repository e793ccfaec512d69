package io.chagres.ml.internal.models;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.util.QueryExecutionListener;
import scala.jdk.javaapi.CollectionConverters;

/**
 * The models that one session has as functions. Spark tells nobody when a function is dropped or replaced, so this looks
 * after each statement whether they are all still there.
 */
public final class Registrations implements QueryExecutionListener {
    private record Entry(FunctionIdentifier name, Definition definition) {}

    private final FunctionRegistry registry;
    private final List<Entry> entries = new ArrayList<>();

    private Registrations(FunctionRegistry registry) {
        this.registry = registry;
    }

    /** Creates or replaces a temporary function. */
    public static void add(SparkSession spark, String name, Definition definition) {
        of(spark).add(name, definition);
    }

    /** A cloned session also has the listeners of its original. */
    private static synchronized Registrations of(SparkSession spark) {
        FunctionRegistry registry = spark.sessionState().functionRegistry();
        for (QueryExecutionListener listener : spark.listenerManager().listListeners()) {
            if (listener instanceof Registrations known && known.registry.equals(registry)) {
                return known;
            }
        }
        Registrations created = new Registrations(registry);
        spark.listenerManager().register(created);
        return created;
    }

    private synchronized void add(String name, Definition definition) {
        registry.createOrReplaceTempFunction(name, definition, "java_udf");
        // How the registry qualifies a temporary function's name differs between releases.
        for (FunctionIdentifier known : CollectionConverters.asJava(registry.listFunction())) {
            if (known.funcName().equalsIgnoreCase(name) && isRegistered(known, definition)) {
                entries.add(new Entry(known, definition));
            }
        }
        sweep();
    }

    private boolean isRegistered(FunctionIdentifier name, Definition definition) {
        return registry.lookupFunctionBuilder(name).contains(definition);
    }

    private synchronized void sweep() {
        for (Entry entry : List.copyOf(entries)) {
            if (!isRegistered(entry.name, entry.definition)) {
                entries.remove(entry);
                entry.definition.release().run();
            }
        }
    }

    @Override
    public void onSuccess(String action, QueryExecution query, long nanos) {
        sweep();
    }

    @Override
    public void onFailure(String action, QueryExecution query, Exception failure) {
        sweep();
    }
}
