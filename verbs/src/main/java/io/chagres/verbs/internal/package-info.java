/** Checks of arguments. */
@org.jspecify.annotations.NullMarked
package io.chagres.verbs.internal;
