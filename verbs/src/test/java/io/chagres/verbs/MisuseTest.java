package io.chagres.verbs;

import static io.chagres.verbs.Access.LOCAL_WRITE;
import static io.chagres.verbs.Access.REMOTE_READ;
import static io.chagres.verbs.Signal.ALWAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Scope;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;

/** What is refused in Java. The base class checks that no refusal leaves memory held. */
class MisuseTest extends OnDevice {
    private final End b = new End(SMALL);
    private final End a = new End(SMALL).connectedTo(b);

    @Test
    void onlyLiveMemoryOfOursIsRegistered() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.domain.register(MemorySegment.ofArray(new byte[8])))
                .withMessageContaining("heap");
        try (Arena arena = Arena.ofConfined()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> a.domain.register(arena.allocate(8)))
                    .withMessageContaining("foreign");
        }
        MemorySegment stale;
        try (Scope brief = Scope.open(budget)) {
            stale = brief.allocate(8);
        }
        assertThatIllegalStateException().isThrownBy(() -> a.domain.register(stale));
        assertThatIllegalArgumentException().isThrownBy(() -> a.domain.register(scope.allocate(0)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.domain.register(scope.allocate(8).asReadOnly(), Access.REMOTE_WRITE))
                .withMessageContaining("read-only");
    }

    @Test
    void badRequestsAreRefusedAndLeaveTheQueuePairUsable() {
        MemoryRegion region = a.region(64, LOCAL_WRITE);
        RemoteRegion remote = b.region(32, REMOTE_READ).remote();
        for (long[] range : new long[][] {{-1, 1}, {64, 1}, {1, 64}, {Long.MAX_VALUE, 2}}) {
            assertThatIndexOutOfBoundsException().isThrownBy(() -> a.pair.send(0, region, range[0], range[1], ALWAYS));
            assertThatIndexOutOfBoundsException().isThrownBy(() -> a.pair.receive(0, region, range[0], range[1]));
        }
        assertThatIllegalArgumentException().isThrownBy(() -> a.pair.send(0, region, 0, -1, ALWAYS));
        assertThatIndexOutOfBoundsException()
                .isThrownBy(() -> a.pair.read(0, region, 0, 32, remote, 1, ALWAYS))
                .withMessage("read: 32 bytes at offset 1 do not fit in a remote region of 32 bytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.pair.read(0, a.region(8), 0, 8, remote, 0, ALWAYS))
                .withMessageContaining("without LOCAL_WRITE");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> b.pair.send(0, region, 0, 8, ALWAYS))
                .withMessageContaining("another protection domain");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.pair.sendInline(0, scope.allocate(65), 0, 65, ALWAYS))
                .withMessageContainingAll("65 bytes", "the 64");
        assertThatIllegalStateException().isThrownBy(region::remote).withMessageContaining("without REMOTE_READ");

        assertThat(a.pair.sendSpace()).isEqualTo(8);
        a.pair.read(1, region, 0, 32, remote, 0, ALWAYS);
        assertThat(a.take(1)).containsExactly(Done.ok(1, Opcode.READ, 32));
    }

    @Test
    void aMessageOverTheDevicesLimitIsRefusedThoughSoftRoceWouldTakeIt() {
        long most = a.pair.maxMessageBytes();
        MemoryRegion region = a.domain.register(scope.allocateUninitialized(most + 1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.pair.send(0, region, 0, most + 1, ALWAYS))
                .withMessageContainingAll("" + most, "" + (most + 1));
    }

    @Test
    void fullQueuesRefuse() {
        MemoryRegion region = a.region(8, LOCAL_WRITE);
        for (int i = 0; i < 8; i++) {
            a.pair.send(i, region, 0, 8, ALWAYS);
            a.pair.receive(i, region, 0, 8);
        }
        assertThat(a.pair.sendSpace() + a.pair.receiveSpace()).isZero();
        assertThatIllegalStateException()
                .isThrownBy(() -> a.pair.send(8, region, 0, 8, ALWAYS))
                .withMessageContaining("already has 8 unfinished requests");
        assertThatIllegalStateException().isThrownBy(() -> a.pair.receive(8, region, 0, 8));
    }

    @Test
    void sizesBeyondTheDeviceOrTheCompletionQueueAreRefusedAndTakeNoRoom() {
        int most = device.limits().completions();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> device.createCompletionQueue(most + 1))
                .withMessageContainingAll("" + most, "" + (most + 1));
        CompletionQueue queue = device.createCompletionQueue(16);
        int deepest = device.limits().queueDepth();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.domain.createQueuePair(PORT, queue, queue, SMALL.withSendDepth(deepest + 1)))
                .withMessageContainingAll("" + deepest, "" + (deepest + 1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.domain.createQueuePair(PORT, queue, queue, SMALL.withReceiveDepth(9)))
                .withMessageContainingAll("depth of 9", "queue of 16", "8 is taken");
        assertThatThrownBy(() -> a.domain.createQueuePair(PORT, queue, queue, SMALL.withInlineBytes(65536)))
                .isExactlyInstanceOf(VerbsException.class)
                .hasMessageContainingAll("ibv_create_qp", "EINVAL", "65536 inline bytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.domain.createQueuePair(PORT, queue, queue, SMALL.withPartitionKey(0x8001)))
                .withMessageContainingAll("0x8001", "0xffff");
        try (Device other = Device.open(device.name())) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> other.createProtectionDomain().createQueuePair(PORT, queue, queue, SMALL));
        }
        assertThat(a.domain.createQueuePair(PORT, queue, queue, SMALL).sendSpace())
                .isEqualTo(8);
    }

    @Test
    void connectingComesOnceAndBeforeSending() {
        End fresh = new End(SMALL);
        assertThatIllegalStateException()
                .isThrownBy(() -> fresh.pair.send(0, fresh.region(8), 0, 8, ALWAYS))
                .withMessageContaining("not connected");
        assertThatIllegalStateException()
                .isThrownBy(() -> a.pair.connect(b.pair.address()))
                .withMessageContaining("connected before");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> fresh.pair.connect(
                        new QueuePairAddress(5, 0, 0, Gid.of(InetAddress.ofLiteral("::1")), 1024, 1)))
                .withMessageContaining("different IP versions");
    }
}
