/** The {@code verbs} kind: queue pairs, and the count and cache of pinned memory. */
@org.jspecify.annotations.NullMarked
package io.chagres.transport.internal.verbs;
