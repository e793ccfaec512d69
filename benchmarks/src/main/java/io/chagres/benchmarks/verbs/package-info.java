/** {@code bin/bench verbs}: our calls beside C's, and our tools beside perftest. */
@org.jspecify.annotations.NullMarked
package io.chagres.benchmarks.verbs;
