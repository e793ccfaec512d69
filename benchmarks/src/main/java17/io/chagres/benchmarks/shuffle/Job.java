package io.chagres.benchmarks.shuffle;

import io.chagres.examples.compare.Workloads;
import io.chagres.examples.terasort.TeraSort;
import org.apache.spark.sql.SparkSession;

/** What a driver can be asked to run. Each reads every byte of its result, and returns a digest that every right run shares. */
enum Job {
    TERASORT((spark, records) -> Workloads.teraSort(spark, records, TeraSort.parts(records))),
    /** So few partitions that neither a map's output nor a reducer's input fits in memory. */
    SPILLING_TERASORT((spark, records) -> Workloads.teraSort(spark, records, 12)),
    UNSORTED(RddJobs::partitionOnly),
    SORT_LONGS(RddJobs::sortLongs),
    SORT_STRINGS(RddJobs::sortStrings),
    SORT_BEANS(RddJobs::sortBeans),
    SMALL_BLOCKS(RddJobs::smallBlocks),
    REDUCE_BY_KEY(RddJobs::reduceByKey),
    REDUCE_STRINGS(RddJobs::reduceStrings),
    GROUP_BY_KEY(RddJobs::groupByKey),
    PAGE_RANK(RddJobs::pageRank),
    SQL_SORT((spark, records) -> Workloads.sqlSort(spark, records, TeraSort.parts(records))),
    SQL_JOIN((spark, records) -> Workloads.sqlJoin(spark, records, TeraSort.parts(records))),
    SHOP(Shop::write),
    REPARTITION_AND_SORT(SqlJobs::repartitionAndSort),
    SPILLING_SQL_SORT(SqlJobs::spillingSort),
    MERGE_JOIN(SqlJobs::mergeJoin),
    ORDER_BY_TEXT(SqlJobs::orderByText),
    WINDOW(SqlJobs::window),
    GROUP_BY(SqlJobs::groupBy),
    DROP_DUPLICATES(SqlJobs::dropDuplicates),
    /** Its size is the number of the query. */
    TPCH(Tpch::query);

    interface Body {
        String run(SparkSession spark, long size) throws Exception;
    }

    @SuppressWarnings("ImmutableEnumChecker") // Lambdas without state.
    final Body body;

    Job(Body body) {
        this.body = body;
    }
}
