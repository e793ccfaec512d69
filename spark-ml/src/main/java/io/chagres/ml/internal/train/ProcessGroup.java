package io.chagres.ml.internal.train;

import io.chagres.collectives.Group;
import io.chagres.collectives.Reduction;
import io.chagres.collectives.Seat;
import io.chagres.memory.Scope;
import io.chagres.spark.internal.Listeners;
import io.chagres.spark.internal.Settings;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Batch;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import io.chagres.transport.Endpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/** The ranks of one training job, and the collectives between them. A single rank opens no port. For one thread at a time. */
final class ProcessGroup implements AutoCloseable {
    private final @Nullable Group group;

    private ProcessGroup(@Nullable Group group) {
        this.group = group;
    }

    static ProcessGroup alone() {
        return new ProcessGroup(null);
    }

    /** Joins the other tasks of this barrier stage, through the {@link DriverEndpoint} of that name. */
    static ProcessGroup join(byte[] secret, String progress) throws IOException {
        SparkEnv env = SparkEnv.get();
        Settings settings = Settings.read(env.conf());
        Group.Builder builder =
                Group.builder().secret(secret).transport(endpoint -> Listeners.configure(endpoint, settings));
        String host = env.blockManager().blockManagerId().host();
        try (Seat seat = Listeners.listen(env, settings, builder::listen)) {
            List<InetSocketAddress> addresses =
                    DriverEndpoint.meet(progress, seat.address().getPort() + " " + host).stream()
                            .map(text -> text.split(" ", 2))
                            .map(parts -> new InetSocketAddress(parts[1], Integer.parseInt(parts[0])))
                            .toList();
            return new ProcessGroup(seat.join(TaskContext.getPartitionId(), addresses));
        }
    }

    /** For the driver: throws if a setting is wrong, before any task meets it. */
    static void checkSettings(SparkConf conf) {
        var _ = Listeners.configure(Endpoint.builder(), Settings.read(conf));
    }

    /** A trainer that sums its gradients over all ranks, for batches like the example. */
    Trainer trainer(Model model, Loss loss, Optimizer optimizer, long seed, Batch example) {
        return group == null
                ? Trainer.openSparse(model, List.of(loss), optimizer, seed, example)
                : Trainer.openSparse(model, List.of(loss), optimizer, seed + rank(), example, this::sum);
    }

    int rank() {
        return group == null ? 0 : group.rank();
    }

    /** Adds up in place, and returns its argument. */
    Tensor sum(Tensor tensor) throws IOException {
        if (group != null) {
            group.allReduce(tensor, Reduction.SUM);
        }
        return tensor;
    }

    private double sum(double value) throws IOException {
        try (Scope temporary = Scope.open()) {
            return sum(Tensor.full(DType.FLOAT64, value)).item();
        }
    }

    /** Rank 0's bytes. */
    byte[] share(byte[] bytes) throws IOException {
        if (group == null) {
            return bytes;
        }
        long length = (long) sum(rank() == 0 ? bytes.length : 0);
        try (Scope temporary = Scope.open()) {
            Tensor shared = rank() == 0 ? Tensor.of(bytes) : Tensor.zeros(DType.INT8, length);
            group.broadcast(shared, 0);
            return shared.toByteArray();
        }
    }

    @Override
    public void close() {
        if (group != null) {
            group.close();
        }
    }
}
