/** How much memory regions and queues pin, and regions for a cache of registrations. The transport uses this too. */
@org.jspecify.annotations.NullMarked
package io.chagres.verbs.internal.pinning;
