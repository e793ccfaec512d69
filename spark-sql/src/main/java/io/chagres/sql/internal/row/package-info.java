/** Spark's rows as records in pages, and what a task borrows from its executor to hold them. */
@org.jspecify.annotations.NullMarked
package io.chagres.sql.internal.row;
