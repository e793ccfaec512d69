package io.chagres.tools;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import io.chagres.testing.Lab;
import io.chagres.verbs.Access;
import io.chagres.verbs.CompletionQueue;
import io.chagres.verbs.Completions;
import io.chagres.verbs.Device;
import io.chagres.verbs.LocalPort;
import io.chagres.verbs.MemoryRegion;
import io.chagres.verbs.PortSelector;
import io.chagres.verbs.ProtectionDomain;
import io.chagres.verbs.QueuePair;
import io.chagres.verbs.QueuePairOptions;
import io.chagres.verbs.Signal;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** It is here because this module has both tensors and verbs. */
@Tag(Lab.TAG)
class TensorRegionTest {
    @Test
    @SuppressWarnings("MustBeClosedChecker") // The scope adopts the arena.
    void anAdoptedArenaIsReadStraightIntoATensor() {
        LocalPort port = PortSelector.any().choose();
        try (Scope scope = Scope.open();
                Device device = Device.open(port.device())) {
            ProtectionDomain domain = device.createProtectionDomain();
            CompletionQueue queue = device.createCompletionQueue(256);
            QueuePair pair = domain.createQueuePair(port, queue, queue, QueuePairOptions.defaults());
            pair.connect(pair.address());
            Arena arena = Arena.ofShared();
            MemorySegment adopted = scope.adopt(arena, arena.allocateFrom(ValueLayout.JAVA_FLOAT, 1, 2, 3));
            Tensor tensor = Tensor.of(new float[3], 3);
            MemoryRegion source = domain.register(adopted, Access.REMOTE_READ);
            MemoryRegion target = domain.register(tensor.segment(), Access.LOCAL_WRITE);
            pair.read(1, target, 0, 12, source.remote(), 0, Signal.ALWAYS);
            Completions done = new Completions(1);
            Invocation.until("the READ", () -> queue.poll(done) > 0);
            done.check(0);
            assertThat(tensor.toFloatArray()).containsExactly(1, 2, 3);
        }
    }
}
