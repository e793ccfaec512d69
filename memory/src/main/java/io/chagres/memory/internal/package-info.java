/**
 * Allocating: accounts, the pool, blocks, lifetimes and loans. It depends on no other package of this module, and
 * learns of the process's limits only through {@link io.chagres.memory.internal.SystemMemory}. It is for Chagres's own
 * modules, and changes without notice.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.memory.internal;
