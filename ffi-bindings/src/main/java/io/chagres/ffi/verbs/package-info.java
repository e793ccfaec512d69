/**
 * Checked wrappers over libibverbs and librdmacm, named after the C types so that the man pages apply.
 *
 * <p>They turn C's four ways of failing into {@link io.chagres.ffi.verbs.NativeCallException} and refuse
 * a handle that was destroyed. They do not lock, and do not know who owns an address: the caller keeps a
 * destroy call apart from every other use, and keeps registered memory alive.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.ffi.verbs;
