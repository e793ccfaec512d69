/** The Spark program behind {@code bin/demo train}. */
@NullMarked
package io.chagres.examples.train;

import org.jspecify.annotations.NullMarked;
