package io.chagres.ml;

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
import org.slf4j.LoggerFactory;
import scala.PartialFunction;
import scala.reflect.ClassTag;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/** Brings each epoch and warning from rank 0 to the driver's log and listener, over Spark's own RPC. Ranks meet there too. */
final class Progress implements RpcEndpoint, AutoCloseable {
    final String name = "chagres-progress-" + UUID.randomUUID();

    private final RpcEnv rpc = SparkEnv.get().rpcEnv();
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final Rendezvous rendezvous = new Rendezvous();
    private final @Nullable Consumer<Epoch> listener;
    private final RpcEndpointRef self;

    Progress(@Nullable Consumer<Epoch> listener) {
        this.listener = listener;
        this.self = rpc.setupEndpoint(name, this);
    }

    /** On an executor. Returns false if the listener threw. It travels in the JDK's types, since RPC sees no user's jar. */
    static boolean report(String name, Epoch epoch) {
        double[] numbers = {epoch.number(), epoch.loss(), epoch.validationLoss(), epoch.rowsPerSecond()};
        return ask(name, new Object[] {numbers, new LinkedHashMap<>(epoch.metrics())}, Boolean.class);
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
                    Map<String, Double> metrics = new LinkedHashMap<>();
                    ((Map<?, ?>) parts[1]).forEach((key, value) -> metrics.put((String) key, (Double) value));
                    caller.reply(tell(new Epoch((int) numbers[0], numbers[1], numbers[2], numbers[3], metrics)));
                } else {
                    LoggerFactory.getLogger(NetworkEstimator.class).warn("{}", message);
                    caller.reply(true);
                }
                return BoxedUnit.UNIT;
            }
        };
    }

    private boolean tell(Epoch epoch) {
        LoggerFactory.getLogger(NetworkEstimator.class).info("{}", epoch);
        try {
            if (listener != null) {
                listener.accept(epoch);
            }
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
