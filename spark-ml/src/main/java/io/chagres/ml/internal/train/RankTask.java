package io.chagres.ml.internal.train;

import io.chagres.memory.Scope;
import io.chagres.ml.internal.models.TaskResources;
import io.chagres.ml.internal.train.RowStore.Block;
import io.chagres.tensor.Blas;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.util.Utils;
import org.slf4j.LoggerFactory;
import scala.Function1;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;

/**
 * The task of one rank. A failure is its result and not an exception, because the driver must see those of all ranks to
 * tell the first failure from those that it caused. The result is a kind, a text and the model's file, in types that any serializer knows.
 *
 * @param padding a block of one good row, for a step in which this rank holds none of the batch
 * @param initial the file of the model to start from, or nothing
 * @param secret in hexadecimal
 * @param progress the name of the driver's {@link DriverEndpoint}
 */
@SuppressWarnings("ArrayRecordComponent") // Tasks are never compared.
record RankTask(
        Recipe recipe,
        RowPacker packer,
        byte[] padding,
        Broadcast<byte[]> initial,
        int partitions,
        boolean validating,
        long rowMemory,
        CheckpointPlan checkpoints,
        String secret,
        String progress)
        implements Function1<Iterator<byte[]>, Iterator<Tuple3<String, String, byte[]>>>, Serializable {

    /** How a rank ended. When ranks differ, the earliest in this list is the cause. */
    enum Outcome {
        DIVERGED,
        REFUSED,
        /** The text is a stack trace. */
        CRASHED,
        /** A peer or a file system failed, so another attempt may work. */
        DISCONNECTED,
        /** The text has the folders of the checkpoints, one on each line. */
        TRAINED
    }

    @Override
    public Iterator<Tuple3<String, String, byte[]>> apply(Iterator<byte[]> input) {
        TaskResources.declareContainer();
        return Iterator.single(Blas.withThreads(TaskResources.cpus(TaskContext.get()), () -> attempt(input)));
    }

    private Tuple3<String, String, byte[]> attempt(Iterator<byte[]> input) {
        // Joining comes first: a rank that returns before they have met would leave the others waiting.
        try (ProcessGroup group = join();
                Scope scope = Scope.open();
                RowStore store = new RowStore()) {
            Tuple2<String, byte[]> trained = train(group, store.load(CollectionConverters.asJava(input), rowMemory));
            return new Tuple3<>(Outcome.TRAINED.name(), trained._1(), trained._2());
        } catch (TaskKilledException | CannotJoinException e) {
            throw e;
        } catch (ArithmeticException e) {
            return failed(Outcome.DIVERGED, String.valueOf(e.getMessage()), e);
        } catch (IllegalArgumentException e) {
            return failed(Outcome.REFUSED, String.valueOf(e.getMessage()), e);
        } catch (IOException | UncheckedIOException e) {
            TaskContext.get().killTaskIfInterrupted();
            return failed(Outcome.DISCONNECTED, String.valueOf(e.getMessage()), e);
        } catch (RuntimeException e) {
            return failed(Outcome.CRASHED, Utils.exceptionString(e), e);
        }
    }

    private ProcessGroup join() {
        try {
            return packer.ranks() == 1
                    ? ProcessGroup.alone()
                    : ProcessGroup.join(HexFormat.of().parseHex(secret), progress);
        } catch (IOException | RuntimeException e) {
            TaskContext.get().killTaskIfInterrupted();
            throw new CannotJoinException(e);
        }
    }

    private static Tuple3<String, String, byte[]> failed(Outcome end, String text, Exception cause) {
        LoggerFactory.getLogger(RankTask.class).info("Rank {} failed", TaskContext.getPartitionId(), cause);
        return new Tuple3<>(end.name(), text, new byte[0]);
    }

    private Tuple2<String, byte[]> train(ProcessGroup group, List<Block> blocks) throws IOException {
        ColumnFormats formats = ColumnFormats.of(blocks, packer, group);
        Shard rows = shard(group, blocks, false);
        Shard validation = shard(group, blocks, true);
        if (rows.total() == 0 || (validating && validation.total() == 0)) {
            throw new IllegalArgumentException("there are " + rows.total() + " training rows and " + validation.total()
                    + " validation rows. The validationIndicatorCol must be false in some rows and true in others.");
        }
        RunName name = checkpoints.root().isEmpty() ? null : RunName.of(this, formats.types(), rows, validation, group);
        Checkpoints saved = name == null || group.rank() > 0
                ? null
                : new Checkpoints(checkpoints, name, warning -> DriverEndpoint.warn(progress, warning));
        byte[] model = new TrainingLoop(this, group, formats, rows, validation, saved).run();
        List<Path> folders = saved == null ? List.of() : saved.obsolete();
        return new Tuple2<>(folders.stream().map(Path::toString).collect(Collectors.joining("\n")), model);
    }

    private Shard shard(ProcessGroup group, List<Block> blocks, boolean validation) throws IOException {
        List<Block> own = blocks.stream()
                .filter(block -> block.header().validation() == validation)
                .toList();
        return new Shard(own, partitions, group);
    }

    private static final class CannotJoinException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        CannotJoinException(Exception cause) {
            super("the ranks cannot connect: " + cause.getMessage(), cause);
        }
    }
}
