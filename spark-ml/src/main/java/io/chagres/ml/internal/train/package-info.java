/**
 * Data-parallel training, which is the work of {@code fit}.
 *
 * <p>On the driver, {@link io.chagres.ml.internal.train.Training} tries the network on the first rows, distributes all
 * rows to the ranks, and starts a barrier stage. Each of its tasks is a {@code RankTask}, which joins a {@code
 * ProcessGroup}, stores its rows and runs the {@code TrainingLoop}. Rank 0 writes the checkpoints and reports to the
 * driver.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.ml.internal.train;
