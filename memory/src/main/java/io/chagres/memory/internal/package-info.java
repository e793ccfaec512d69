/** Accounting, the pool and loans. For Chagres's own modules; it changes without notice. */
@org.jspecify.annotations.NullMarked
package io.chagres.memory.internal;
