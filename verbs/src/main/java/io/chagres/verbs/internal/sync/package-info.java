/** What lets any thread call, wait on and close a native object: lifetimes, deadlines and the lock of the data path. */
@org.jspecify.annotations.NullMarked
package io.chagres.verbs.internal.sync;
