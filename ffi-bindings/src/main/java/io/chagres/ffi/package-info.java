/** Library loading and raw memory. */
@org.jspecify.annotations.NullMarked
package io.chagres.ffi;
