/**
 * Finds the real limits of the process (cgroups, rlimits, Spark's container), and refuses growth that would get it
 * killed.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.memory.internal.limits;
