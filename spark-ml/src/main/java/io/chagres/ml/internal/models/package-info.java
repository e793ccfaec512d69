/** The life of a model in Spark: as a function of a session, and loaded in each executor. */
@org.jspecify.annotations.NullMarked
package io.chagres.ml.internal.models;
