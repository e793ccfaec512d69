package io.chagres.ml.internal.train;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.util.RpcUtils;
import org.jspecify.annotations.Nullable;
import scala.PartialFunction;
import scala.reflect.ClassTag;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/** Brings each epoch and warning from rank 0 to the driver's log and listener, over Spark's own RPC. Ranks meet there too. */
final class DriverEndpoint implements RpcEndpoint, AutoCloseable {
    final String name = "chagres-progress-" + UUID.randomUUID();

    private final RpcEnv rpc = SparkEnv.get().rpcEnv();
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final Rendezvous rendezvous = new Rendezvous();
    private final Consumer<EpochReport> listener;
    private final RpcEndpointRef self;

    DriverEndpoint(Consumer<EpochReport> listener) {
        this.listener = listener;
        this.self = rpc.setupEndpoint(name, this);
    }

    /** On an executor. Returns false if the listener threw. The message has only JDK types, since Spark's RPC cannot load ours. */
    static boolean report(String name, EpochReport epoch) {
        double[] numbers = {epoch.number(), epoch.rowsPerSecond()};
        return ask(
                name,
                new Object[] {numbers, new LinkedHashMap<>(epoch.training()), new LinkedHashMap<>(epoch.validation())},
                Boolean.class);
    }

    /** On an executor. */
    static void warn(String name, String warning) {
        boolean _ = ask(name, warning, Boolean.class);
    }

    /** On an executor: the addresses of all ranks, given that of this one. */
    static List<String> meet(String name, String address) throws IOException {
        return Rendezvous.meet(address, question -> ask(name, question, String[].class));
    }

    private static <T> T ask(String name, Object message, Class<T> answer) {
        SparkEnv env = SparkEnv.get();
        return RpcUtils.makeDriverRef(name, env.conf(), env.rpcEnv()).askSync(message, ClassTag.<T>apply(answer));
    }

    /** Throws what the listener threw, if anything. */
    void rethrow() {
        RuntimeException thrown = failure.get();
        if (thrown != null) {
            throw thrown;
        }
    }

    @Override
    public RpcEnv rpcEnv() {
        return rpc;
    }

    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext caller) {
        return new AbstractPartialFunction<>() {
            @Override
            public boolean isDefinedAt(Object message) {
                return message instanceof Object[] || message instanceof String;
            }

            @Override
            public BoxedUnit apply(Object message) {
                if (message instanceof String[] question) {
                    caller.reply(rendezvous.answer(question));
                } else if (message instanceof Object[] parts && parts[0] instanceof double[] numbers) {
                    caller.reply(
                            tell(new EpochReport((int) numbers[0], numbers[1], metrics(parts[1]), metrics(parts[2]))));
                } else {
                    TrainingLog.LOG.warn("{}", message);
                    caller.reply(true);
                }
                return BoxedUnit.UNIT;
            }
        };
    }

    private static Map<String, Double> metrics(Object sent) {
        Map<String, Double> metrics = new LinkedHashMap<>();
        ((Map<?, ?>) sent).forEach((key, value) -> metrics.put((String) key, (Double) value));
        return metrics;
    }

    private boolean tell(EpochReport epoch) {
        try {
            listener.accept(epoch);
            return true;
        } catch (RuntimeException e) {
            failure.set(e);
            return false;
        }
    }

    @Override
    public void close() {
        rpc.stop(self);
    }
}
