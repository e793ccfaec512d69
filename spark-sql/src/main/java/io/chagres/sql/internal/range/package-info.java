/** Range partitioning that finds a row's partition from the words of the sort. Spark still samples, and still shuffles. */
@org.jspecify.annotations.NullMarked
package io.chagres.sql.internal.range;
