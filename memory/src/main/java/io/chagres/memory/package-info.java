/**
 * Native memory that is always counted and cannot be used after it is freed.
 *
 * <p>A {@link io.chagres.memory.Scope} says how long memory lives, a {@link io.chagres.memory.Budget} how much of it
 * there may be, and a {@link io.chagres.memory.MemorySnapshot} where it is now.
 *
 * {@snippet :
 * import io.chagres.memory.*;
 *
 * void main() {
 *     try (Budget budget = Budget.root().child("import", 256 << 20);
 *             Scope outer = Scope.open(budget)) {
 *         MemorySegment result;
 *         try (Scope inner = Scope.open()) {
 *             MemorySegment scratch = inner.allocate(1 << 20);
 *             result = inner.keep(inner.allocate(64));
 *         } // scratch is back in the pool, and using it throws
 *         result.fill((byte) 1);
 *         IO.println(budget.live() + " bytes are live"); // Prints: 64 bytes are live
 *         IO.println(MemorySnapshot.take());
 *     } // closing the budget throws if anything leaked
 * }
 * }
 *
 * <h2>Ownership</h2>
 *
 * Memory belongs to the scope that allocated or kept it, and whoever opens a scope, a budget or a reservation closes
 * it. Memory is pooled, but each reuse is a new lifetime, so a stale segment throws and never shows another owner's
 * data. Memory that a device, a peer or a worker thread is using stays out of the pool until they are done, even when
 * its scope has closed.
 *
 * <h2>Threads</h2>
 *
 * A scope from {@code Scope.open} and its memory are for the thread that opened it. Shared and detached scopes, the
 * automatic scope, budgets and snapshots work from any thread.
 *
 * <h2>Failures</h2>
 *
 * Past a limit, nothing is allocated and the call throws {@link io.chagres.memory.BudgetExceededException}. The program
 * can free something and go on.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.memory;
