/**
 * What the operators need of Catalyst, in Java's terms. The build copies all internal packages for Scala 2.12, with
 * another {@code Seq}, so they may use only those parts of Scala's collections that both versions have.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.sql.internal.catalyst;
