/** {@code bin/bench train}. */
@NullMarked
package io.chagres.benchmarks.train;

import org.jspecify.annotations.NullMarked;
