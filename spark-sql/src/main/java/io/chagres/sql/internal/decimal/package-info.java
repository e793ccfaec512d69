/** Decimal sums and products on longs. Whatever does not fit one takes a slower way to the same exact result. */
@org.jspecify.annotations.NullMarked
package io.chagres.sql.internal.decimal;
