package io.chagres.shuffle.internal.resource;

/** What an executor counts. The labels are public: docs/spark-shuffle.md lists them. */
public enum Counter {
    WRITTEN_BYTES("writtenBytes"),
    WRITER_SPILLS("writerSpills"),
    FILE_BYTES("fileBytes"),
    SHM_BYTES("shmBytes"),
    VERBS_BYTES("verbsBytes"),
    TCP_BYTES("tcpBytes"),
    SPARK_FETCHER_BYTES("sparkFetcherBytes"),
    RADIX_SORTED_RECORDS("radixSortedRecords"),
    COMPARISON_SORTED_RECORDS("comparisonSortedRecords"),
    SPARK_SORTS("sparkSorts"),
    SORTER_SPILLS("sorterSpills");

    final String label;

    Counter(String label) {
        this.label = label;
    }
}
