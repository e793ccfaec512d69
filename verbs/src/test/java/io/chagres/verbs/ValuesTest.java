package io.chagres.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import java.net.InetAddress;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The records that cross the network, and the options. */
class ValuesTest {
    private static final QueuePairOptions DEFAULTS = QueuePairOptions.defaults();

    @Test
    void anAddressHasAFixedWireFormatThatIsChecked() {
        QueuePairAddress address =
                new QueuePairAddress(0xabcdef, 7, 0xfffe, Gid.of(InetAddress.ofLiteral("10.0.0.200")), 4096, 16);
        byte[] bytes = HexFormat.of().parseHex("00abcdef00000007fffe00000000000000000000ffff0a0000c810000010");
        assertThat(address.toBytes()).isEqualTo(bytes);
        assertThat(QueuePairAddress.fromBytes(bytes)).isEqualTo(address);
        for (int position : new int[] {0, 4, 27, 28}) {
            byte[] damaged = bytes.clone();
            damaged[position] = 1;
            assertThatIllegalArgumentException().isThrownBy(() -> QueuePairAddress.fromBytes(damaged));
        }
        assertThatIllegalArgumentException().isThrownBy(() -> QueuePairAddress.fromBytes(new byte[29]));
    }

    @Test
    void aRemoteRegionHasAFixedWireFormatThatIsChecked() {
        RemoteRegion region = new RemoteRegion(0x7f0000001000L, 1L << 40, new RemoteKey(-2));
        byte[] bytes = HexFormat.of().parseHex("00007f00000010000000010000000000fffffffe");
        assertThat(region.toBytes()).isEqualTo(bytes);
        assertThat(RemoteRegion.fromBytes(bytes)).isEqualTo(region);
        bytes[8] = -1;
        assertThatIllegalArgumentException().isThrownBy(() -> RemoteRegion.fromBytes(bytes));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> region.slice(1, 1L << 40));
    }

    @Test
    void eachOptionSurvivesTheOthers() {
        QueuePairOptions o = DEFAULTS.withSendDepth(1)
                .withReceiveDepth(2)
                .withInlineBytes(3)
                .withReadDepth(4)
                .withMtu(256)
                .withTrafficClass(8)
                .withServiceLevel(9)
                .withPartitionKey(10)
                .withAckTimeout(Duration.ofNanos(8192))
                .withRetries(5)
                .withRnrRetries(6)
                .withSendDepth(1);
        assertThat(List.of(
                        o.sendDepth(), o.receiveDepth(), o.inlineBytes(), o.readDepth(), o.retries(), o.rnrRetries()))
                .containsExactly(1, 2, 3, 4, 5, 6);
        assertThat(List.of(o.mtu(), o.trafficClass(), o.serviceLevel(), o.partitionKey()))
                .containsExactly(256, 8, 9, 10);
        assertThat(o.ackTimeout()).hasNanos(8192);
        assertThat(DEFAULTS.sendDepth()).isEqualTo(128);
    }

    @Test
    void theAckTimeoutRoundsUpAndNeverToTheCodeForNoTimeout() {
        assertThat(DEFAULTS.withAckTimeout(Duration.ofNanos(1)).ackTimeout()).hasNanos(8192);
        assertThat(DEFAULTS.withAckTimeout(Duration.ofNanos(8193)).ackTimeout()).hasNanos(16384);
        assertThat(DEFAULTS.withAckTimeout(Duration.ofMillis(500)).ackTimeout()).isEqualTo(DEFAULTS.ackTimeout());
    }

    @Test
    void optionsOutOfRangeAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> DEFAULTS.withTrafficClass(256))
                .withMessage("QueuePairOptions: trafficClass 256 is not between 0 and 255");
        assertThatIllegalArgumentException().isThrownBy(() -> DEFAULTS.withMtu(1500));
        assertThatIllegalArgumentException().isThrownBy(() -> DEFAULTS.withSendDepth(0));
        assertThatIllegalArgumentException().isThrownBy(() -> DEFAULTS.withAckTimeout(Duration.ZERO));
        assertThatIllegalArgumentException().isThrownBy(() -> DEFAULTS.withAckTimeout(Duration.ofDays(1)));
    }
}
