/** Matching text without decoding it. */
@org.jspecify.annotations.NullMarked
package io.chagres.sql.internal.text;
