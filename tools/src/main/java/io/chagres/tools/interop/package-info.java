/** {@code chagres rping} and {@code chagres pingpong}, whose peer may be rdma-core's C program of that name. */
@org.jspecify.annotations.NullMarked
package io.chagres.tools.interop;
