/**
 * Tensors between the processes of a job, over shared memory, RDMA or TCP.
 *
 * <p>Each process is a <em>rank</em> of a {@link io.chagres.collectives.Group}, and all make the same calls in the same
 * order.
 *
 * {@snippet :
 * try (Group group = Group.builder().joinFromEnvironment()) {
 *     group.broadcast(weights, 0);
 *     group.allReduce(gradient, Reduction.MEAN);
 * }
 * }
 *
 * <p>Every rank gets the same bits, run after run. Every wait has a deadline. Ranks whose calls differ all get a {@link
 * io.chagres.collectives.DisagreementException}, and a rank that fails gives the others a {@link
 * io.chagres.collectives.RankFailedException}.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.collectives;
