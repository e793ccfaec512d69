package io.chagres.transport.internal.link;

import io.chagres.memory.Budget;
import io.chagres.verbs.QueuePairOptions;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint was built with, apart from its address and secret.
 *
 * @param kind null for the automatic choice
 * @param timeout in nanoseconds
 * @param pinnedMemory null for what fits the memlock limit
 * @param queuePairs the markings and patience of queue pairs
 * @param sharedFolder where shared memory is taken from
 */
public record Settings(
        @Nullable LinkKind kind,
        @Nullable String device,
        long timeout,
        Budget budget,
        @Nullable Long pinnedMemory,
        QueuePairOptions queuePairs,
        Path sharedFolder) {}
