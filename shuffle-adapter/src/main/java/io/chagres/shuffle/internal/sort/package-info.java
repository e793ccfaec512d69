/**
 * Sorting records as bytes: pages, the radix sort, spills and their merge. Spark SQL's operators use these too. The
 * shuffle's own records, which are in the order of a user's comparator, enter through {@code RecordSorter}.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.shuffle.internal.sort;
