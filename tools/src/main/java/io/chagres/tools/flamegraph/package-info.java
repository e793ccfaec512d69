/** {@code chagres flamegraph}. The JDK reads the recordings, and async-profiler's converter draws the graphs. */
@org.jspecify.annotations.NullMarked
package io.chagres.tools.flamegraph;
