/** The sort: Spark's sort keys as words for the radix sort, and the operator around it. */
@org.jspecify.annotations.NullMarked
package io.chagres.sql.internal.sort;
