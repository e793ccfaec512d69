/** The command line of {@code bin/bench}, which chooses the suites and prints their rows. */
@org.jspecify.annotations.NullMarked
package io.chagres.benchmarks.cli;
