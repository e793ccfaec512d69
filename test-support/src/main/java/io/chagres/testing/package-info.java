/** What the tests of several modules share. */
@org.jspecify.annotations.NullMarked
package io.chagres.testing;
