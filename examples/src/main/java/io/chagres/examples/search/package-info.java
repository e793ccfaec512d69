/** The driver of {@code bin/demo search}. */
@org.jspecify.annotations.NullMarked
package io.chagres.examples.search;
