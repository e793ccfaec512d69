/** {@code chagres devices} and {@code chagres doctor}, which tell whether RDMA works on a host and between hosts. */
@org.jspecify.annotations.NullMarked
package io.chagres.tools.doctor;
