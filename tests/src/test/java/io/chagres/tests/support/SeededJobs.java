package io.chagres.tests.support;

import io.chagres.tests.support.Jobs.Order;
import io.chagres.tests.support.Jobs.Point;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.Aggregator;
import org.apache.spark.Partitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.Serializer;
import scala.Function1;
import scala.Function2;
import scala.Tuple2;
import scala.math.Ordering;
import scala.reflect.ClassTag;

/**
 * Single shuffles, with the key type, comparator, value type, serializer and operator drawn from a seed.
 * A job's name says what was drawn.
 */
public final class SeededJobs {
    private static final int RANDOM_JOBS = 40;
    private static final ClassTag<Object> ANY = ClassTag.apply(Object.class);

    /** Maps, partitions and records. */
    private static final int[][] SHAPES = {
        {0, 3, 0}, {3, 0, 0}, {4, 4, 0}, {1, 1000, 3000}, {1000, 1, 3000}, {448, 224, 150_000}
    };

    private interface Source extends Serializable {
        Object next(SplittableRandom random);
    }

    private record Kind(String name, Source source, Order<Object> order) implements Serializable {}

    private enum Operator {
        PARTITION,
        SORT,
        GROUP,
        COMBINE,
        GROUP_AND_SORT,
        COMBINE_AND_SORT
    }

    /** A user's own serializer, which must see every record. */
    private static final class OwnSerializer extends JavaSerializer {
        private static final long serialVersionUID = 1L;

        @SuppressWarnings("EffectivelyPrivate") // Externalizable needs it.
        public OwnSerializer() {
            super(new SparkConf(false));
        }
    }

    private static Map<String, String> stock;

    private SeededJobs() {}

    public static synchronized Map<String, String> stock() {
        if (stock == null) {
            try (JavaSparkContext spark = new JavaSparkContext(Jobs.local())) {
                stock = runAll(spark);
            }
        }
        return stock;
    }

    @SuppressWarnings("unchecked")
    private static <T> Kind kind(String name, Source source, Order<T> order) {
        return new Kind(name, source, (Order<Object>) order);
    }

    private static List<Kind> kinds() {
        return List.of(
                kind("longs", r -> r.nextLong(-500, 500), Long::compare),
                kind("reversed ints", r -> r.nextInt(), (Integer a, Integer b) -> b.compareTo(a)),
                kind("doubles", r -> r.nextInt(9) == 0 ? Double.NaN : r.nextInt(-99, 99) / 4.0, Double::compare),
                kind("strings", r -> "é\ud83d".substring(r.nextInt(3)) + r.nextInt(900), String::compareTo),
                kind("case-blind", r -> (r.nextBoolean() ? "k" : "K") + r.nextInt(300), String::compareToIgnoreCase),
                kind(
                        "one pair swapped",
                        r -> r.nextInt(40),
                        (Integer a, Integer b) -> a + b == 41 && a * b == 420 ? b - a : a - b),
                kind(
                        "nulls",
                        r -> r.nextInt(5) == 0 ? null : r.nextInt(99),
                        (Integer a, Integer b) ->
                                Comparator.nullsLast(Integer::compare).compare(a, b)),
                kind("objects", r -> new Point(r.nextInt(300)), Point::compareTo),
                kind("signed bytes", r -> Jobs.bytes(r, r.nextInt(12)), (byte[] a, byte[] b) -> Arrays.compare(a, b)));
    }

    public static Map<String, String> runAll(JavaSparkContext spark) {
        Map<String, String> digests = new TreeMap<>();
        List<Kind> kinds = kinds();
        for (int seed = 0; seed < RANDOM_JOBS; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Kind key = kinds.get(seed % kinds.size());
            Kind value = kinds.get(random.nextInt(kinds.size()));
            // Spark cannot combine by keys whose equality is not that of their order.
            int operators =
                    key.name.equals("signed bytes") || key.name.equals("case-blind") ? 2 : Operator.values().length;
            Operator operator = random.nextInt(3) == 0 ? Operator.SORT : Operator.values()[random.nextInt(operators)];
            Serializer serializer = switch (random.nextInt(3)) {
                case 0 -> new JavaSerializer(new SparkConf(false));
                case 1 -> new KryoSerializer(new SparkConf(false));
                default -> seed % 2 == 0 ? new OwnSerializer() : new KryoSerializer(new SparkConf(false));
            };
            int[] shape = {1 + random.nextInt(5), 1 + random.nextInt(5), random.nextInt(8000)};
            String name = "seed %d: %s of %s to %s, %s"
                    .formatted(
                            seed,
                            operator,
                            key.name,
                            value.name,
                            serializer.getClass().getSimpleName());
            digests.put(name, run(spark, seed, key, value, operator, serializer, shape));
        }
        for (int[] shape : SHAPES) {
            Serializer serializer = new JavaSerializer(new SparkConf(false));
            digests.put(
                    "shape " + Arrays.toString(shape),
                    run(spark, 0, kinds.get(1), kinds.get(0), Operator.SORT, serializer, shape));
        }
        return digests;
    }

    private static String run(
            JavaSparkContext spark,
            int seed,
            Kind key,
            Kind value,
            Operator operator,
            Serializer serializer,
            int[] shape) {
        int maps = shape[0];
        int records = shape[2];
        JavaPairRDD<Object, Object> input = maps == 0
                ? JavaPairRDD.fromJavaRDD(spark.<Tuple2<Object, Object>>emptyRDD())
                : spark.parallelize(IntStream.range(0, maps).boxed().toList(), maps)
                        .flatMapToPair(map -> {
                            SplittableRandom random = new SplittableRandom(1000L * seed + map);
                            return IntStream.range(0, records / maps)
                                    .mapToObj(i -> new Tuple2<>(key.source.next(random), value.source.next(random)))
                                    .iterator();
                        });
        ShuffledRDD<Object, Object, Object> shuffled =
                new ShuffledRDD<>(input.rdd(), new ByText(shape[1]), ANY, ANY, ANY);
        shuffled.setSerializer(serializer);
        boolean sorted = operator.name().endsWith("SORT");
        if (sorted) {
            shuffled.setKeyOrdering(Ordering.comparatorToOrdering(key.order));
        }
        if (operator != Operator.PARTITION && operator != Operator.SORT) {
            shuffled.setAggregator(new Aggregator<>(
                    (Function1<Object, Object> & Serializable) SeededJobs::weight,
                    (Function2<Object, Object, Object> & Serializable) (sum, next) -> (Long) sum + weight(next),
                    (Function2<Object, Object, Object> & Serializable) (a, b) -> (Long) a + (Long) b));
            shuffled.setMapSideCombine(operator.name().startsWith("COMBINE"));
        }
        // Each partition as a multiset, and whether its keys are in order. Spark leaves the order of ties open.
        return Jobs.digest(shuffled.toJavaRDD()
                .mapPartitions(partition -> {
                    long count = 0;
                    long sum = 0;
                    boolean ordered = true;
                    for (Object previous = null; partition.hasNext(); count++) {
                        Tuple2<Object, Object> record = partition.next();
                        sum += (weight(record._1()) | 1) * (weight(record._2()) | 1);
                        ordered &= !sorted || count == 0 || key.order.compare(previous, record._1()) <= 0;
                        previous = record._1();
                    }
                    return List.of(count + " " + sum + " " + ordered).iterator();
                })
                .collect());
    }

    private static long weight(Object field) {
        return Jobs.show(field).hashCode() * 0x9E3779B97F4A7C15L;
    }

    /** Works for arrays too, whose own hash codes differ from JVM to JVM. */
    private static final class ByText extends Partitioner {
        private static final long serialVersionUID = 1L;

        private final int partitions;

        ByText(int partitions) {
            this.partitions = partitions;
        }

        @Override
        public int numPartitions() {
            return partitions;
        }

        @Override
        public int getPartition(Object key) {
            return Math.floorMod(weight(key) >> 32, partitions);
        }
    }
}
