/** Checked wrappers over libibverbs and librdmacm. */
@org.jspecify.annotations.NullMarked
package io.chagres.ffi.verbs;
