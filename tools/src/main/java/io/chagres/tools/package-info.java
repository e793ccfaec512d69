/** The {@code chagres} command: whether RDMA works here and between hosts, and how fast. */
@org.jspecify.annotations.NullMarked
package io.chagres.tools;
