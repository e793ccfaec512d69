/** What the transport needs of this module beyond its API. */
@org.jspecify.annotations.NullMarked
package io.chagres.verbs.internal;
