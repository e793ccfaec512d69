package io.chagres.tests.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function2;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** Ordinary seeded Spark jobs that know nothing of Chagres. Each gives a digest of its result. */
public final class Jobs {
    /** A type that only a serializer can write. */
    static final class Point implements Serializable, Comparable<Point> {
        private static final long serialVersionUID = 1L;

        private final int x;

        Point(int x) {
            this.x = x;
        }

        @Override
        public int compareTo(Point other) {
            return Integer.compare(x, other.x);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Point point && point.x == x;
        }

        @Override
        public int hashCode() {
            return x;
        }

        @Override
        public String toString() {
            return "point " + x;
        }
    }

    interface Order<T> extends Comparator<T>, Serializable {}

    private static final String TABLES = """
            WITH a AS (SELECT id, id % 997 AS k, IF(id % 11 = 0, NULL, repeat(string(id % 89), id % 7)) AS s
                       FROM range(0, 60000, 1, 5)),
                 b AS (SELECT IF(id % 2 = 0, 1, id % 1200) AS k, array(id, -id) AS v FROM range(0, 4000, 1, 3))
            """;

    private static Map<String, String> stock;

    private Jobs() {}

    /** What stock Spark makes of the jobs. */
    public static synchronized Map<String, String> stock() {
        if (stock == null) {
            try (JavaSparkContext spark = new JavaSparkContext(local())) {
                stock = runAll(spark);
            }
        }
        return stock;
    }

    public static SparkConf local() {
        return configure(new SparkConf().setMaster("local[2]").set("spark.ui.enabled", "false"))
                .set("spark.sql.warehouse.dir", "target/warehouse");
    }

    /** Small thresholds, so that adaptive execution coalesces partitions and splits skewed ones. */
    public static SparkConf configure(SparkConf conf) {
        return conf.setAppName("jobs")
                .set("spark.sql.shuffle.partitions", "24")
                .set("spark.sql.autoBroadcastJoinThreshold", "-1")
                .set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "8k")
                .set("spark.sql.adaptive.coalescePartitions.minPartitionSize", "1k")
                .set("spark.sql.adaptive.forceOptimizeSkewedJoin", "true")
                .set("spark.sql.adaptive.skewJoin.skewedPartitionFactor", "2")
                .set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "4k");
    }

    public static Map<String, String> runAll(JavaSparkContext spark) {
        Map<String, String> digests = new TreeMap<>();
        rddJobs().forEach((name, job) -> digests.put(name, job.apply(spark)));
        SparkSession session = SparkSession.builder().sparkContext(spark.sc()).getOrCreate();
        queries().forEach((name, query) -> {
            List<String> rows = session.sql(TABLES + query).collectAsList().stream()
                    .map(Object::toString)
                    .toList();
            digests.put(
                    name,
                    digest(
                            query.contains("ORDER BY")
                                    ? rows
                                    : rows.stream().sorted().toList()));
        });
        digests.put(
                "rows of no columns",
                Long.toString(session.range(1000).select().repartition(7).rdd().count()));
        return digests;
    }

    private static Map<String, String> queries() {
        return Map.of(
                "aggregate", "SELECT s, count(*), sum(id), count(DISTINCT k) FROM a GROUP BY s",
                "skewed join", "SELECT a.id, b.v FROM (SELECT * FROM a WHERE id < 3000) a RIGHT JOIN b USING (k)",
                "order", "SELECT s, id FROM a ORDER BY s DESC NULLS LAST, id",
                "limit", "SELECT count(*) FROM (SELECT * FROM (SELECT /*+ REPARTITION(9) */ * FROM a) LIMIT 10)",
                "no rows", "SELECT k, count(*) FROM a WHERE s = 'none' GROUP BY k",
                "wide rows",
                        "SELECT md5(w) FROM (SELECT /*+ REPARTITION(3) */ repeat(string(id), 400000) w FROM a WHERE id < 14)");
    }

    private static Map<String, Function<JavaSparkContext, String>> rddJobs() {
        Map<String, Function<JavaSparkContext, String>> jobs = new LinkedHashMap<>();
        jobs.put(
                "sort bytes",
                spark -> inOrder(pairs(spark, 60_000, (r, i) -> pair(bytes(r, 10), bytes(r, 90)))
                        .sortByKey((Order<byte[]>) Arrays::compareUnsigned)));
        jobs.put(
                "sort longs downwards",
                spark -> inOrder(pairs(spark, 50_000, (r, i) -> pair(r.nextLong(-9000, 9000), i))
                        .sortByKey(false, 3)));
        jobs.put("sort case-blind", spark -> {
            var sorted = pairs(spark, 20_000, (r, i) -> pair((r.nextBoolean() ? "é" : "É") + r.nextInt(999), i))
                    .sortByKey((Order<String>) String::compareToIgnoreCase);
            // Keys that tie may come in any order.
            return anyOrder(sorted)
                    + digest(sorted.keys()
                            .map(key -> key.toLowerCase(Locale.ROOT))
                            .collect());
        });
        jobs.put(
                "sort objects",
                spark -> inOrder(pairs(spark, 9000, (r, i) -> pair(new Point(r.nextInt()), i))
                        .sortByKey()));
        jobs.put(
                "sort, with an object now and then",
                spark -> inOrder(pairs(
                                spark, 20_000, (r, i) -> pair(r.nextInt(), i % 3001 == 3000 ? new Point(i) : null))
                        .sortByKey()));
        jobs.put(
                "reduce",
                spark -> anyOrder(pairs(spark, 50_000, (r, i) -> pair("w" + r.nextInt(3000), 1L))
                        .reduceByKey(Long::sum, 5)));
        jobs.put(
                "sort by tuples, with objects as values",
                spark -> inOrder(pairs(
                                spark,
                                20_000,
                                (r, i) -> pair(pair("user " + r.nextInt(300), r.nextLong(-99, 99)), new Point(i)))
                        .sortByKey((Order<Tuple2<String, Long>>) (a, b) ->
                                a._1().equals(b._1()) ? a._2().compareTo(b._2()) : a._1().compareTo(b._1()))));
        jobs.put(
                "reduce many keys to arrays",
                spark -> anyOrder(pairs(
                                spark,
                                60_000,
                                (r, i) -> pair(pair(r.nextInt(200), "w" + r.nextInt(200)), new long[] {i, 1}))
                        .reduceByKey((a, b) -> new long[] {a[0] + b[0], a[1] + b[1]}, 2)
                        .mapValues(Arrays::toString)));
        jobs.put(
                "aggregate into sets",
                spark -> anyOrder(pairs(spark, 40_000, (r, i) -> pair(r.nextLong(20_000), r.nextInt(9)))
                        .aggregateByKey(
                                new TreeSet<Integer>(),
                                2,
                                (set, value) -> {
                                    set.add(value);
                                    return set;
                                },
                                (set, other) -> {
                                    set.addAll(other);
                                    return set;
                                })));
        jobs.put(
                "distinct",
                spark -> anyOrder(pairs(spark, 60_000, (r, i) -> pair(r.nextInt(300), r.nextInt(300) / 4.0))
                        .distinct(2)));
        jobs.put(
                "reduce objects",
                spark -> anyOrder(pairs(spark, 9000, (r, i) -> pair(new Point(r.nextInt(700)), i))
                        .reduceByKey(Math::max, 5)));
        jobs.put(
                "group null keys",
                spark -> anyOrder(pairs(spark, 9000, (r, i) -> pair(i % 9 == 0 ? null : (double) (i % 50), i))
                        .groupByKey(3)
                        .mapValues(values -> {
                            List<Integer> list = new ArrayList<>();
                            values.forEach(list::add);
                            return list.stream().sorted().toList().toString();
                        })));
        jobs.put(
                "join",
                spark -> anyOrder(pairs(spark, 6000, (r, i) -> pair(r.nextInt(5000), "l" + i))
                        .fullOuterJoin(pairs(spark, 6000, (r, i) -> pair(i, new Point(i))), 4)));
        jobs.put(
                "objects in many partitions",
                spark -> anyOrder(pairs(spark, 9000, (r, i) -> pair(i, i % 1000 < 900 ? "text" : new Point(i)))
                        .partitionBy(new HashPartitioner(201))
                        .coalesce(3)));
        jobs.put(
                "records larger than any buffer",
                spark -> anyOrder(pairs(spark, 12, (r, i) -> pair(i, bytes(r, i % 3 == 1 ? 3_000_000 : 700_000)))
                        .partitionBy(new HashPartitioner(2))));
        jobs.put(
                "nothing",
                spark -> inOrder(pairs(spark, 0, (r, i) -> pair(i, i)).sortByKey()));
        return jobs;
    }

    public static <K, V> JavaPairRDD<K, V> pairs(
            JavaSparkContext spark, int count, Function2<SplittableRandom, Integer, Tuple2<K, V>> make) {
        return spark.parallelize(IntStream.range(0, 4).boxed().toList(), 4).flatMapToPair(part -> {
            SplittableRandom random = new SplittableRandom(part);
            List<Tuple2<K, V>> records = new ArrayList<>();
            for (int i = part * count / 4; i < (part + 1) * count / 4; i++) {
                records.add(make.call(random, i));
            }
            return records.iterator();
        });
    }

    private static <K, V> Tuple2<K, V> pair(K key, V value) {
        return new Tuple2<>(key, value);
    }

    public static byte[] bytes(SplittableRandom random, int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    public static String anyOrder(JavaPairRDD<?, ?> records) {
        return digest(records.map(record -> show(record._1()) + "=" + show(record._2())).collect().stream()
                .sorted()
                .toList());
    }

    /** The keys in their order, and the records as a multiset, since Spark leaves the order of ties open. */
    private static String inOrder(JavaPairRDD<?, ?> records) {
        List<String> lines = records.map(record -> show(record._1()) + "=" + show(record._2()))
                .collect();
        return digest(lines.stream()
                        .map(line -> line.substring(0, line.indexOf('=')))
                        .toList())
                + digest(lines.stream().sorted().toList());
    }

    static String show(Object field) {
        if (field instanceof byte[] bytes) {
            return bytes.length + " bytes " + Arrays.hashCode(bytes);
        }
        return field == null ? "null" : field.getClass().getSimpleName() + " " + field;
    }

    static String digest(List<String> lines) {
        CRC32C crc = new CRC32C();
        lines.forEach(line -> crc.update((line + "\n").getBytes(UTF_8)));
        return "[" + lines.size() + " rows, " + Long.toHexString(crc.getValue()) + "]";
    }
}
