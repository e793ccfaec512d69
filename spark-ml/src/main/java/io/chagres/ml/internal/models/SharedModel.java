package io.chagres.ml.internal.models;

import java.io.Serializable;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A model that each JVM loads once and shares between its tasks. Any thread may call.
 *
 * <p>Spark has no message to every executor, but it closes a broadcast's value when it removes that. So a tiny broadcast
 * is the lease on the model. Freeing is always safe: it waits for calls that are under way, and a later call loads again.
 */
public final class SharedModel<M extends AutoCloseable> implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final Cleaner CLEANER = Cleaner.create();
    private static final Map<String, Loaded> LOADED = new ConcurrentHashMap<>();

    private final String id = UUID.randomUUID().toString();
    private final Broadcast<Serializable> lease;

    /** Not a record, which Kryo cannot write. */
    private static final class Lease implements AutoCloseable, Serializable {
        private static final long serialVersionUID = 1L;

        private final String id;

        Lease(String id) {
            this.id = id;
        }

        @Override
        public void close() {
            free(id);
        }
    }

    /** The model of this JVM. The lock on its own fields is never held for long, since Spark's block manager waits for it. */
    private static final class Loaded {
        private final Object loading = new Object();
        private volatile @Nullable AutoCloseable model;
        private int holds = 1;

        synchronized Loaded hold() {
            holds++;
            return this;
        }

        AutoCloseable get(Supplier<AutoCloseable> load) {
            synchronized (loading) {
                AutoCloseable known = model;
                if (known == null) {
                    known = load.get();
                    model = known;
                }
                return known;
            }
        }

        void release() {
            AutoCloseable last;
            synchronized (this) {
                last = --holds == 0 ? model : null;
            }
            try (AutoCloseable _ = last) {
                // Closed by the last to let go.
            } catch (Exception e) {
                LoggerFactory.getLogger(SharedModel.class).warn("Could not free a model", e);
            }
        }
    }

    public SharedModel(SparkContext spark) {
        // Where Kryo takes only registered classes, the garbage collector alone ends a lease.
        boolean strict = spark.getConf().getBoolean("spark.kryo.registrationRequired", false);
        lease = JavaSparkContext.fromSparkContext(spark).broadcast(strict ? new byte[1] : new Lease(id));
    }

    /** Works on this JVM's model, which is loaded first if there is none. */
    @SuppressWarnings("unchecked") // One id has models of one type.
    public <R> R use(Supplier<M> load, Function<M, R> work) {
        String key = id;
        Object held = lease.value();
        Loaded loaded = LOADED.compute(key, (_, known) -> (known == null ? new Loaded() : known).hold());
        try {
            return work.apply((M) loaded.get(() -> {
                CLEANER.register(held, freeing(key));
                return load.get();
            }));
        } finally {
            loaded.release();
            Reference.reachabilityFence(held);
        }
    }

    private static Runnable freeing(String id) {
        return () -> free(id);
    }

    private static void free(String id) {
        Loaded loaded = LOADED.remove(id);
        if (loaded != null) {
            loaded.release();
        }
    }

    /** Frees the model in every JVM, without waiting. For the driver. */
    public void release() {
        lease.unpersist(false);
        free(id);
    }

    /** Spark compares expressions to find common ones, also after it has sent them to a task. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SharedModel<?> resident && id.equals(resident.id);
    }

    @Override
    public int hashCode() {
        return id.hashCode();
    }
}
