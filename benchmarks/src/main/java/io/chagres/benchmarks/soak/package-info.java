/** {@code bin/bench soak}: whether memory, threads and descriptors stay flat while things fail. */
@org.jspecify.annotations.NullMarked
package io.chagres.benchmarks.soak;
