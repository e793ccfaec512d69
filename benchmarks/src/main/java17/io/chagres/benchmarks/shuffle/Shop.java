package io.chagres.benchmarks.shuffle;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/**
 * A web shop's events and customers, on Parquet. An event has about 125 bytes in a shuffle. Customers, countries and pages
 * are skewed, some customers and prices are null, and a tenth of the events is a copy of another one.
 */
final class Shop {
    private static final long ROWS_IN_A_FILE = 1_000_000;

    private Shop() {}

    /** Writes the tables of this size, unless they are there. */
    static String write(SparkSession spark, long events) {
        if (!Files.exists(folder(spark, events, "customers").resolve("_SUCCESS"))) {
            generateEvents(spark, events)
                    .write()
                    .mode(SaveMode.Overwrite)
                    .parquet(folder(spark, events, "events").toString());
            generateCustomers(spark, events / 4)
                    .write()
                    .mode(SaveMode.Overwrite)
                    .parquet(folder(spark, events, "customers").toString());
        }
        return "written";
    }

    static Dataset<Row> read(SparkSession spark, long events, String table) {
        return spark.read().parquet(folder(spark, events, table).toString());
    }

    private static Path folder(SparkSession spark, long events, String table) {
        return Path.of(spark.sparkContext().getConf().get(Tpch.FOLDER), "shop-" + events, table);
    }

    /** A number below {@code limit} that a salt and the event decide. A higher power favours the low ones more. */
    private static String draw(int salt, long limit, int power) {
        String uniform = "(pmod(xxhash64(event, " + salt + "), 1073741824) / 1073741824D)";
        return "bigint(" + (uniform + " * ").repeat(power) + limit + ")";
    }

    static Dataset<Row> generateEvents(SparkSession spark, long count) {
        return spark.range(0, count, 1, (int) Math.max(count / ROWS_IN_A_FILE, 2))
                .selectExpr("if(pmod(xxhash64(id), 10) = 0, pmod(xxhash64(id, 0), " + count + "), id) as event")
                .selectExpr("event", draw(1, count / 8, 3) + " as product")
                .selectExpr(
                        "xxhash64(event, 2) as event_id",
                        "if(" + draw(3, 50, 1) + " = 0, null, " + draw(4, count / 4, 2) + ") as customer",
                        draw(5, count / 2, 1) + " as session",
                        "timestamp_millis(1767225600000 + event * 300 + " + draw(6, 60_000, 1) + ") as time",
                        "substr('USDEGBFRINBRJPCAAUNLSEMX', int(" + draw(7, 12, 2) + ") * 2 + 1, 2) as country",
                        "int(1 + " + draw(8, 9, 3) + ") as quantity",
                        "if(" + draw(9, 20, 1)
                                + " = 0, null, cast((99 + pmod(hash(product), 20000)) * 0.01 as decimal(12,2))) as price",
                        "concat('https://shop.example/catalog/', pmod(hash(product), 40), '/', hex(hash(product) & 268435455)) as url");
    }

    private static Dataset<Row> generateCustomers(SparkSession spark, long count) {
        return spark.range(0, count, 1, 2)
                .selectExpr("id as event")
                .selectExpr(
                        "event as id",
                        "concat('customer-', hex(xxhash64(event) & 68719476735), '@mail.example') as email",
                        "int(" + draw(1, 8, 2) + ") as segment",
                        "date_add(date'2015-01-01', int(" + draw(2, 4000, 1) + ")) as since");
    }
}
