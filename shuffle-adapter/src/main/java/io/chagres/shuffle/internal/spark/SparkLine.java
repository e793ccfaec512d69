package io.chagres.shuffle.internal.spark;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.Aggregator;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.util.collection.ExternalSorter;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.math.Ordering;

/** The calls whose signatures differ between Spark's release lines. Everything else links on all of them. */
public interface SparkLine {
    /** The lines that have been tested, oldest first. */
    List<String> KNOWN = List.of("3.5", "4.0", "4.1", "4.2", "4.3");

    /** The name of the class for a version of Spark, or null if its line is not known. */
    static @Nullable String className(String version) {
        int line = IntStream.range(0, KNOWN.size())
                .filter(i -> version.startsWith(KNOWN.get(i) + "."))
                .findFirst()
                .orElse(-1);
        if (line < 0) {
            return null;
        }
        return SparkLine.class.getPackageName() + (line < KNOWN.indexOf("4.1") ? ".Spark35" : ".Spark41");
    }

    /** Why Chagres steps aside on a version that has no {@link #className}. */
    static String whyUnknown(String version) {
        return "it knows Spark " + String.join(", ", KNOWN) + ", and this is Spark " + version;
    }

    /** By name, so that nothing links against the calls of another line. */
    static SparkLine load(String version) throws ReflectiveOperationException {
        String name = className(version);
        if (name == null) {
            throw new ClassNotFoundException("Chagres does not know Spark " + version);
        }
        return Class.forName(name)
                .asSubclass(SparkLine.class)
                .getDeclaredConstructor()
                .newInstance();
    }

    /** Spark's own sorter of objects. */
    <K, V, C> ExternalSorter<K, V, C> sorter(
            TaskContext context,
            Option<Aggregator<K, V, C>> aggregator,
            Option<Partitioner> partitioner,
            Option<Ordering<K>> ordering,
            Serializer serializer);

    /**
     * Whether a reducer that both combines and sorts does so in the sorter, or combines first. The results differ,
     * since the sorter compares keys by Scala's {@code ==}, to which no two NaNs are equal.
     */
    boolean combinesInSorter();

    MapSummary summary(ShuffleDependency<?, ?, ?> dependency);

    /** What one map task tells the driver. For one thread. */
    interface MapSummary {
        /** Sees each record that is written. */
        void add(int partition, @Nullable Object key, @Nullable Object value);

        MapStatus status(BlockManagerId location, long[] lengths, long mapId);
    }
}
