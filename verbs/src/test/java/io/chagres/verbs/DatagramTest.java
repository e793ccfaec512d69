package io.chagres.verbs;

import static io.chagres.verbs.QueuePair.DATAGRAM_HEADER_BYTES;
import static io.chagres.verbs.Signal.ALWAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class DatagramTest extends OnDevice {
    private final ProtectionDomain domain = device.createProtectionDomain();
    private final CompletionQueue sent = device.createCompletionQueue(32);
    private final CompletionQueue received = device.createCompletionQueue(32);
    private final QueuePair a = domain.createDatagramQueuePair(PORT, sent, received, SMALL, 11);
    private final QueuePair b = domain.createDatagramQueuePair(PORT, sent, received, SMALL, 22);
    private final MemoryRegion text = domain.register(scope.allocateFrom("lost kept"));
    private final MemoryRegion inbox = domain.register(scope.allocate(8192), Access.LOCAL_WRITE);

    @Test
    void onlyADatagramWithTheRightKeyArrivesAndItNamesItsSender() {
        b.receive(7, inbox, 0, 100);
        a.sendTo(1, text, 0, 4, a.createAddressHandle(b.address(), 23), ALWAYS);
        a.post(new RequestChain(1, 1)
                .sendTo(2, a.createAddressHandle(b.address(), 22), ALWAYS)
                .buffer(text, 5, 4)
                .immediate(9));
        assertThat(take(sent, 2)).containsExactly(Done.ok(1, Opcode.SEND, 4), Done.ok(2, Opcode.SEND, 4));
        Completions one = next(received, new Completions(1));
        assertThat(one.length(0)).isEqualTo(DATAGRAM_HEADER_BYTES + 4);
        assertThat(one.sourceNumber(0)).isEqualTo(a.address().number());
        assertThat(one.immediate(0)).isEqualTo(9);
        assertThat(inbox.segment().getString(DATAGRAM_HEADER_BYTES)).isEqualTo("kept");
    }

    @Test
    void whatWouldReachTheProviderWithNoLiveHandleIsRefused() {
        AddressHandle toB = a.createAddressHandle(b.address(), 22);
        long mtu = a.maxMessageBytes();
        assertThatThrownBy(() -> a.sendTo(1, inbox, 0, mtu + 1, toB, ALWAYS))
                .hasMessageContainingAll("" + mtu, "" + (mtu + 1));
        assertThatThrownBy(() -> a.send(1, text, 0, 1, ALWAYS)).hasMessageContaining("use sendTo");
        assertThatThrownBy(() -> a.sendWithImmediate(1, text, 0, 1, 0, ALWAYS)).hasMessageContaining("use sendTo");
        assertThatThrownBy(() -> a.connect(b.address())).hasMessageContaining("carries datagrams");
        assertThatThrownBy(() -> b.sendTo(1, text, 0, 1, toB, ALWAYS)).hasMessageContaining("another queue pair");
        toB.close();
        toB.close();
        assertThatThrownBy(() -> a.sendTo(1, text, 0, 1, toB, ALWAYS)).hasMessageContaining("is closed");
        assertThat(a.sendSpace()).isEqualTo(8);
    }
}
