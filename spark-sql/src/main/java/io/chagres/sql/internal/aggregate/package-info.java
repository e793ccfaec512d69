/**
 * The hash aggregation as an operator: which of Spark's it takes, and its generated code. Spark's own expressions update
 * and merge the buffers, except for wide decimal sums, and the rows that it gives are those of Spark's operator.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.sql.internal.aggregate;
