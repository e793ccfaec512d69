package io.chagres.shuffle.internal.foreign;

import io.chagres.memory.Budget;
import io.chagres.memory.internal.jfr.Trace;
import io.chagres.memory.internal.limits.SparkContainer;
import io.chagres.shuffle.internal.entry.NativeSupport;
import io.chagres.shuffle.internal.peer.AnsweringResolver;
import io.chagres.shuffle.internal.peer.Buffers;
import io.chagres.shuffle.internal.peer.Peers;
import io.chagres.spark.internal.Settings;
import java.util.function.LongConsumer;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Joins the shuffle's core to the modules {@code memory} and {@code transport}. */
public final class ForeignSupport implements NativeSupport {
    private final IndexShuffleBlockResolver resolver;
    private volatile @Nullable Peers peers;

    /** Called by {@link NativeSupport#load}, while Spark starts. It loads no native code yet. */
    public ForeignSupport(SparkConf conf, IndexShuffleBlockResolver stock) {
        resolver = new AnsweringResolver(conf, stock, () -> {
            Peers started = peers;
            return started == null ? Peers.noAddressYet() : started.address();
        });
    }

    @Override
    public IndexShuffleBlockResolver resolver() {
        return resolver;
    }

    @Override
    public Parts start(SparkEnv env, Settings settings) {
        SparkContainer.declare(env.executorId(), env.conf()::get);
        Budget capped = Budget.root().child("spark.chagres.nativeMemory", settings.nativeMemory());
        // Buffers can move to the heap and connections cannot, so half of the cap is kept for connections.
        Buffers buffers = new Buffers(capped, settings.nativeMemory() / 2);
        Budget pages = Budget.root().child("shuffle pages", Long.MAX_VALUE);
        Peers started = new Peers(env, settings, resolver, capped, buffers);
        peers = started;
        return new Parts(new ScopedPages(pages), ForeignSupport::traceSpill, started, () -> {
            try {
                buffers.close();
                pages.close();
                capped.close();
            } catch (IllegalStateException e) {
                // Spark stops without waiting for the tasks that it has killed.
                LoggerFactory.getLogger(ForeignSupport.class).debug("Memory is still in use at shutdown", e);
            }
        });
    }

    private static LongConsumer traceSpill(long memoryBytes, String task) {
        Trace.Span span = Trace.SPILL.begin(memoryBytes);
        return diskBytes -> {
            if (span != null) {
                span.end("spill", diskBytes, task);
            }
        };
    }
}
