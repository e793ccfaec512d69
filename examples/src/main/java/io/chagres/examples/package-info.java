/** The commands of {@code bin/demo}. */
@org.jspecify.annotations.NullMarked
package io.chagres.examples;
