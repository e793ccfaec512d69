/** What the Spark modules share: the {@code spark.chagres.*} settings, and the base of their Catalyst nodes. */
@org.jspecify.annotations.NullMarked
package io.chagres.spark.internal;
