package io.chagres.tests.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;

/** A seeded table with an {@code id} and columns of random types, whose values repeat, are skewed and lie at the edges. */
record RandomTable(String name, List<String> columns, List<String> types) {
    private static final List<String> TYPES = List.of(
            "boolean",
            "tinyint",
            "smallint",
            "int",
            "bigint",
            "bigint",
            "float",
            "double",
            "decimal(5,2)",
            "decimal(18,4)",
            "decimal(19,0)",
            "decimal(38,10)",
            "date",
            "timestamp",
            "timestamp_ntz",
            "string",
            "string",
            "string",
            "binary",
            "interval year to month",
            "interval day to second");

    /** Registers it as a view that is named for its seed, so that a failing query tells how to repeat it. */
    static RandomTable create(SparkSession spark, long seed, int rows, int partitions) {
        Random random = new Random(seed);
        List<String> types = new ArrayList<>(TYPES);
        Collections.shuffle(types, random);
        List<String> columns =
                IntStream.range(0, types.size()).mapToObj(i -> "c" + i).toList();
        List<Object[]> values = IntStream.range(0, rows)
                .mapToObj(id -> new Object[types.size() + 1])
                .toList();
        StructType schema = new StructType().add("id", "int", false);
        for (int column = 0; column < types.size(); column++) {
            String type = types.get(column);
            schema = schema.add(columns.get(column), type);
            List<Object> pool = Stream.generate(() -> value(type, random))
                    .limit(1 + random.nextInt(random.nextBoolean() ? 8 : rows + 1))
                    .toList();
            double nulls = random.nextInt(3) * 0.15;
            for (int id = 0; id < rows; id++) {
                values.get(id)[0] = id;
                values.get(id)[column + 1] = random.nextDouble() < nulls
                        ? null
                        : pool.get((int) (pool.size() * Math.pow(random.nextDouble(), 2)));
            }
        }
        List<Row> data = values.stream().map(RowFactory::create).toList();
        String name = "seed_" + seed;
        spark.createDataFrame(
                        JavaSparkContext.fromSparkContext(spark.sparkContext()).parallelize(data, partitions), schema)
                .localCheckpoint()
                .createOrReplaceTempView(name);
        return new RandomTable(name, columns, types);
    }

    /** So many different columns. */
    List<String> pick(Random random, int count) {
        return pick(random, count, ".*");
    }

    List<String> pick(Random random, int count, String typePattern) {
        List<String> fitting = new ArrayList<>(IntStream.range(0, columns.size())
                .filter(i -> types.get(i).matches(typePattern))
                .mapToObj(columns::get)
                .toList());
        Collections.shuffle(fitting, random);
        return fitting.subList(0, count);
    }

    @SafeVarargs
    private static <T> T oneOf(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static long whole(Random random, long least, long most) {
        return oneOf(
                random,
                least,
                most,
                least + 1,
                most - 1,
                0L,
                -1L,
                random.nextLong(-9, 9),
                random.nextLong(least, most),
                random.nextLong(least, most) >> random.nextInt(30));
    }

    private static double real(Random random) {
        double otherNan = Double.longBitsToDouble(0xFFF8_0000_0000_0001L);
        return oneOf(
                random,
                0.0,
                -0.0,
                Double.NaN,
                otherNan,
                Double.POSITIVE_INFINITY,
                Double.NEGATIVE_INFINITY,
                Double.MIN_VALUE,
                -Double.MAX_VALUE,
                random.nextGaussian(),
                random.nextGaussian() * 1e20);
    }

    static BigDecimal decimal(Random random, int precision, int scale) {
        BigInteger limit = BigInteger.TEN.pow(precision);
        BigInteger edge = BigInteger.ONE.shiftLeft(random.nextInt(127)).subtract(BigInteger.valueOf(random.nextInt(2)));
        BigInteger value = oneOf(
                        random,
                        limit.subtract(BigInteger.ONE),
                        edge,
                        new BigInteger(random.nextInt(128), random),
                        new BigInteger(random.nextInt(40), random))
                .mod(limit);
        return new BigDecimal(random.nextBoolean() ? value : value.negate(), scale);
    }

    private static String text(Random random) {
        StringBuilder text = new StringBuilder(oneOf(
                random,
                "",
                "",
                "a".repeat(random.nextInt(30)),
                "https://example.com/catalog/".repeat(1 + random.nextInt(9))));
        for (int left = random.nextInt(10); left > 0; left--) {
            text.append(oneOf(random, "\0", "a", "a", "b", " ", "é", "\uffff", "\ud83d\ude00"));
        }
        return text.toString();
    }

    private static Object value(String type, Random random) {
        if (type.startsWith("decimal")) {
            DecimalType decimal = (DecimalType) DataType.fromDDL(type);
            return decimal(random, decimal.precision(), decimal.scale());
        }
        return switch (type) {
            case "boolean" -> random.nextBoolean();
            case "tinyint" -> Byte.valueOf((byte) whole(random, Byte.MIN_VALUE, Byte.MAX_VALUE));
            case "smallint" -> Short.valueOf((short) whole(random, Short.MIN_VALUE, Short.MAX_VALUE));
            case "int" -> Integer.valueOf((int) whole(random, Integer.MIN_VALUE, Integer.MAX_VALUE));
            case "bigint" -> Long.valueOf(whole(random, Long.MIN_VALUE, Long.MAX_VALUE));
            case "float" -> Float.valueOf((float) real(random));
            case "double" -> Double.valueOf(real(random));
            case "date" -> LocalDate.ofEpochDay(whole(random, -100_000, 100_000));
            case "timestamp" -> Instant.ofEpochMilli(whole(random, -1L << 42, 1L << 42));
            case "timestamp_ntz" -> LocalDate.EPOCH.atStartOfDay().plusSeconds(whole(random, -1L << 32, 1L << 32));
            case "string" -> text(random);
            case "binary" -> text(random).getBytes(UTF_8);
            case "interval year to month" -> Period.ofMonths((int) whole(random, -9999, 9999));
            default -> Duration.ofMillis(whole(random, -1L << 40, 1L << 40));
        };
    }
}
