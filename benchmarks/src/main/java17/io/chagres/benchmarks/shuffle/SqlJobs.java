package io.chagres.benchmarks.shuffle;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.types.UTF8String;

/** Queries on the {@link Shop}. Each hashes every byte of its result, and a sort also checks its order. */
final class SqlJobs {
    private static final int CUSTOMER = 1;
    private static final int URL = 7;

    private enum Check {
        NONE,
        BY_CUSTOMER,
        BY_URL
    }

    private SqlJobs() {}

    private static Dataset<Row> events(SparkSession spark, long size) {
        return Shop.read(spark, size, "events");
    }

    static String repartitionAndSort(SparkSession spark, long size) {
        return digest(
                events(spark, size).repartition(col("customer")).sortWithinPartitions("customer", "time"),
                Check.BY_CUSTOMER);
    }

    /** So few partitions that none fits in memory. The rows are generated, to spare the disk. */
    static String spillingSort(SparkSession spark, long size) {
        return digest(
                Shop.generateEvents(spark, size)
                        .repartition(10, col("customer"))
                        .sortWithinPartitions("customer", "time"),
                Check.BY_CUSTOMER);
    }

    /** Every column of both tables reaches the result. */
    static String mergeJoin(SparkSession spark, long size) {
        Dataset<Row> joined = events(spark, size)
                .join(
                        Shop.read(spark, size, "customers").hint("merge"),
                        col("customer").equalTo(col("id")));
        return digest(
                joined.groupBy("country", "segment")
                        .agg(
                                expr("count(*)"),
                                expr("sum(quantity)"),
                                expr("max(price)"),
                                expr("max(time)"),
                                expr("min(since)"),
                                expr("bit_xor(xxhash64(event_id, session, url, email))")),
                Check.NONE);
    }

    static String orderByText(SparkSession spark, long size) {
        return digest(events(spark, size).orderBy("url", "event_id"), Check.BY_URL);
    }

    static String window(SparkSession spark, long size) {
        String window = " over (partition by customer order by time, event_id)";
        return digest(events(spark, size).selectExpr("*", "row_number()" + window, "lag(time)" + window), Check.NONE);
    }

    static String groupBy(SparkSession spark, long size) {
        return digest(
                events(spark, size)
                        .groupBy("session")
                        .agg(expr("count(*)"), expr("sum(quantity)"), expr("sum(price)"), expr("max(time)")),
                Check.NONE);
    }

    static String dropDuplicates(SparkSession spark, long size) {
        return digest(events(spark, size).dropDuplicates("event_id"), Check.NONE);
    }

    private static String digest(Dataset<Row> result, Check check) {
        List<Long> sums = result.queryExecution()
                .toRdd()
                .toJavaRDD()
                .mapPartitions(rows -> List.of(sum(rows, check)).iterator())
                .collect();
        return Long.toHexString(sums.stream().mapToLong(Long::longValue).sum());
    }

    private static long sum(Iterator<InternalRow> rows, Check check) {
        long sum = 0;
        long lastCustomer = -1;
        UTF8String lastUrl = UTF8String.EMPTY_UTF8;
        for (long count = 0; rows.hasNext(); count++) {
            UnsafeRow row = (UnsafeRow) rows.next();
            sum += row.hashCode();
            if (check == Check.BY_CUSTOMER) {
                long customer = row.isNullAt(CUSTOMER) ? -1 : row.getLong(CUSTOMER);
                requireOrder(customer >= lastCustomer);
                lastCustomer = customer;
            } else if (check == Check.BY_URL && count % 16 == 0) {
                requireOrder(row.getUTF8String(URL).toString().compareTo(lastUrl.toString()) >= 0);
                lastUrl = row.getUTF8String(URL).copy();
            }
        }
        return sum;
    }

    private static void requireOrder(boolean holds) {
        if (!holds) {
            throw new IllegalStateException("the sort is wrong: rows are out of order");
        }
    }
}
