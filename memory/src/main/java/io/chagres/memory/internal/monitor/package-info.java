/** Watches the allocator: snapshots, warnings about leaks, and the file through which {@code chagres memory} asks. */
@org.jspecify.annotations.NullMarked
package io.chagres.memory.internal.monitor;
