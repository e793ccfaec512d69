/**
 * Native memory that is always counted and cannot be used after it is freed.
 *
 * <p>A {@link io.chagres.memory.Scope} says how long memory lives, and a {@link io.chagres.memory.Budget}
 * how much of it there may be:
 *
 * {@snippet :
 * try (Budget budget = Budget.root().child("import", 256 << 20);
 *         Scope outer = Scope.open(budget)) {
 *     MemorySegment result;
 *     try (Scope inner = Scope.open()) {
 *         MemorySegment scratch = inner.allocate(1 << 20);
 *         result = inner.keep(inner.allocate(64));
 *     } // scratch is back in the pool, and using it throws
 *     result.fill((byte) 1);
 * } // closing the budget throws if anything leaked
 * }
 *
 * <p>Memory is pooled, but each reuse is a new lifetime, so a stale segment never shows another
 * owner's data. Memory that a device, a peer or a worker thread is using stays out of the pool until
 * they are done, even when its scope has closed.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.memory;
