package io.chagres.ml;

import io.chagres.collectives.Group;
import io.chagres.collectives.Reduction;
import io.chagres.collectives.Seat;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.util.JavaUtils;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** The ranks of one training job. A single rank opens no port. For one thread. */
final class Team implements AutoCloseable {
    private static final String PREFIX = "spark.chagres.";

    private final @Nullable Group group;

    private Team(@Nullable Group group) {
        this.group = group;
    }

    static Team alone() {
        return new Team(null);
    }

    /** Joins the other tasks of this barrier stage. */
    static Team join(byte[] secret) throws IOException {
        BarrierTaskContext task = BarrierTaskContext.get();
        String host = SparkEnv.get().blockManager().blockManagerId().host();
        try (Seat seat = listen(builder(SparkEnv.get().conf()).secret(secret), host)) {
            List<InetSocketAddress> addresses = Arrays.stream(
                            task.allGather(seat.address().getPort() + " " + host))
                    .map(text -> text.split(" ", 2))
                    .map(parts -> new InetSocketAddress(parts[1], Integer.parseInt(parts[0])))
                    .toList();
            return new Team(seat.join(task.partitionId(), addresses));
        }
    }

    private static Seat listen(Group.Builder builder, String host) throws IOException {
        try {
            return builder.listen(new InetSocketAddress(host, 0));
        } catch (IOException e) {
            if (!(e.getCause() instanceof BindException)) {
                throw e;
            }
            return builder.listen(new InetSocketAddress(0)); // Behind NAT, the advertised address is not this host's.
        }
    }

    /** With those of the shuffle's settings that say how hosts talk. A bad value throws. */
    static Group.Builder builder(SparkConf conf) {
        Map<String, String> settings = new HashMap<>();
        for (Tuple2<String, String> setting : conf.getAll()) {
            settings.put(setting._1().toLowerCase(Locale.ROOT), setting._2().strip());
        }
        Group.Builder builder = Group.builder();
        settings.keySet().removeIf(key -> !key.startsWith(PREFIX));
        settings.forEach((key, value) -> {
            try {
                apply(Endpoint.builder(), key, value);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(key + " cannot be '" + value + "': " + e.getMessage(), e);
            }
        });
        return builder.transport(endpoint -> settings.forEach((key, value) -> apply(endpoint, key, value)));
    }

    private static void apply(Endpoint.Builder endpoint, String key, String value) {
        switch (key.substring(PREFIX.length())) {
            case "transport" -> {
                switch (value.toLowerCase(Locale.ROOT)) {
                    case "auto" -> {}
                    case "verbs" -> endpoint.kind(Kind.VERBS);
                    case "tcp" -> endpoint.kind(Kind.TCP);
                    default -> throw new IllegalArgumentException("it must be auto, verbs or tcp");
                }
            }
            case "device" -> endpoint.device(value);
            case "pinnedmemory" -> endpoint.pinnedMemory(JavaUtils.byteStringAsBytes(value));
            case "trafficclass" -> endpoint.trafficClass(Integer.decode(value));
            case "servicelevel" -> endpoint.serviceLevel(Integer.decode(value));
            case "partitionkey" -> endpoint.partitionKey(Integer.decode(value));
            case "retries" -> endpoint.retries(Integer.decode(value));
            case "acktimeout" ->
                endpoint.ackTimeout(
                        Duration.ofMillis(JavaUtils.timeStringAsMs(value.matches("\\d+") ? value + "s" : value)));
            default -> {}
        }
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

    double sum(double value) throws IOException {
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
