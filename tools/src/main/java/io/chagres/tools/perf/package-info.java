/** The bandwidth and latency commands, such as {@code chagres write-bw}, with the options and output of perftest. */
@org.jspecify.annotations.NullMarked
package io.chagres.tools.perf;
