/**
 * The hash table of an aggregation. A group is a record of two rows, its key and its buffer. Few groups are updated in
 * place, in a table that fits the processor's cache. With more, each input row becomes a group of its own, and a batch of
 * those is merged into a large table at once, so that the processor waits for many cache misses together.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.sql.internal.group;
