/** {@code bin/bench}: Chagres beside its peers, in one run. */
@org.jspecify.annotations.NullMarked
package io.chagres.benchmarks;
