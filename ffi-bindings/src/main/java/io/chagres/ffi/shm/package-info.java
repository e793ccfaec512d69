/** Checked wrappers over the Linux calls by which two processes of one user share memory. */
@org.jspecify.annotations.NullMarked
package io.chagres.ffi.shm;
