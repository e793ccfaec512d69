/** All-reduce between processes, through Chagres and through Open MPI. */
@org.jspecify.annotations.NullMarked
package io.chagres.benchmarks.collectives;
