/** Maps files, and counts them for the current scope's budget. */
@org.jspecify.annotations.NullMarked
package io.chagres.memory.internal.mapped;
