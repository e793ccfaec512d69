/**
 * Faster sorts, aggregations and decimal arithmetic for Spark SQL. A job needs no change. It needs {@code
 * chagres-shuffle.jar} and one setting:
 *
 * <pre>spark.sql.extensions=io.chagres.sql.ChagresSqlExtensions</pre>
 *
 * <p>The operators take and give Spark's own rows, so whatever they do not recognise stays Spark's at no cost. A query
 * gives the rows that it gives without them. docs/spark-sql.md says what is replaced, and how to see which ran.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.sql;
