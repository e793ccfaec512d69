/** Messages between two processes, through Chagres and through UCX. */
@org.jspecify.annotations.NullMarked
package io.chagres.benchmarks.transport;
