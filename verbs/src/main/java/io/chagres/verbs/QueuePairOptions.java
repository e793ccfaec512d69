package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvQp;
import io.chagres.verbs.internal.Checks;
import io.chagres.verbs.internal.sync.Deadline;
import java.time.Duration;
import java.util.function.Consumer;

/** The sizes, markings and patience of a queue pair. Immutable: each {@code with} method gives a copy. */
public final class QueuePairOptions {
    /** The device waits 4.096 microseconds times two to the power of a code from 1 to 31. */
    private static final long ACK_UNIT_NANOS = 4096;

    private static final int MAX_ACK_CODE = 31;

    /** The code for a pause of 0.64 ms before a peer repeats a SEND that found no receive. */
    private static final int RNR_TIMER = 12;

    private static final int MAX_DEPTH = 1 << 24;

    private final Values values;

    /** Changed only before it is published through the final field. */
    private static final class Values {
        int sendDepth = 128;
        int receiveDepth = 128;
        int maxBuffers = 1;
        int inlineBytes;
        int readDepth = 16;
        int mtu = 4096;
        int trafficClass;
        int serviceLevel;
        int partitionKey;
        int ackCode = 17;
        int retries = 7;
        int rnrRetries = 7;
    }

    private QueuePairOptions(Values values) {
        this.values = values;
    }

    public static QueuePairOptions defaults() {
        return new QueuePairOptions(new Values());
    }

    private QueuePairOptions with(String name, long value, long least, long most, Consumer<Values> change) {
        Checks.range("QueuePairOptions", name, value, least, most);
        Values copy = new Values();
        copy.sendDepth = values.sendDepth;
        copy.receiveDepth = values.receiveDepth;
        copy.maxBuffers = values.maxBuffers;
        copy.inlineBytes = values.inlineBytes;
        copy.readDepth = values.readDepth;
        copy.mtu = values.mtu;
        copy.trafficClass = values.trafficClass;
        copy.serviceLevel = values.serviceLevel;
        copy.partitionKey = values.partitionKey;
        copy.ackCode = values.ackCode;
        copy.retries = values.retries;
        copy.rnrRetries = values.rnrRetries;
        change.accept(copy);
        return new QueuePairOptions(copy);
    }

    /** How many SENDs, WRITEs and READs may be unfinished; 128 by default. */
    public QueuePairOptions withSendDepth(int depth) {
        return with("sendDepth", depth, 1, MAX_DEPTH, v -> v.sendDepth = depth);
    }

    /** How many receives may be unfinished; 128 by default. */
    public QueuePairOptions withReceiveDepth(int depth) {
        return with("receiveDepth", depth, 1, MAX_DEPTH, v -> v.receiveDepth = depth);
    }

    /** The most buffers that one request of a {@link RequestChain} gathers or scatters; 1 by default. */
    public QueuePairOptions withMaxBuffers(int count) {
        return with("maxBuffers", count, 1, 1024, v -> v.maxBuffers = count);
    }

    /** The longest inline post; 0 by default. Devices do not tell their limit, and refuse to go beyond it. */
    public QueuePairOptions withInlineBytes(int bytes) {
        return with("inlineBytes", bytes, 0, 65536, v -> v.inlineBytes = bytes);
    }

    /** The most READs in flight each way; 16 by default. The device or the peer may lower it; more just wait. */
    public QueuePairOptions withReadDepth(int depth) {
        return with("readDepth", depth, 1, 254, v -> v.readDepth = depth);
    }

    /** The largest MTU in bytes; 4096 by default. The port or the peer may lower it. */
    public QueuePairOptions withMtu(int bytes) {
        Checks.mtu("QueuePairOptions", bytes);
        return with("mtu", bytes, 256, 4096, v -> v.mtu = bytes);
    }

    /** On RoCE v2, the IP header's byte of DSCP times 4 plus ECN, which picks the lossless queue; 0 by default. */
    public QueuePairOptions withTrafficClass(int trafficClass) {
        return with("trafficClass", trafficClass, 0, 255, v -> v.trafficClass = trafficClass);
    }

    /** The InfiniBand service level, or on RoCE the VLAN priority; 0 by default. */
    public QueuePairOptions withServiceLevel(int level) {
        return with("serviceLevel", level, 0, 15, v -> v.serviceLevel = level);
    }

    /** A key from the port's partition table, such as {@code 0x8001}; 0, the default, takes the first. */
    public QueuePairOptions withPartitionKey(int key) {
        return with("partitionKey", key, 0, 0xffff, v -> v.partitionKey = key);
    }

    /**
     * How long to wait for an acknowledgement before sending again, rounded up to 4.096 microseconds times a
     * power of two; 537 ms by default. A dead peer shows after about this times one more than the retries.
     */
    public QueuePairOptions withAckTimeout(Duration timeout) {
        long nanos = Deadline.after(timeout).nanos();
        return with("ackTimeout in nanoseconds", nanos, 1, ACK_UNIT_NANOS << MAX_ACK_CODE, v -> {
            v.ackCode = Math.max(1, Long.SIZE - Long.numberOfLeadingZeros((nanos - 1) / ACK_UNIT_NANOS));
        });
    }

    /** How often to send again without an acknowledgement, from 0 to 7; 7 by default. Soft-RoCE reads 7 as for ever. */
    public QueuePairOptions withRetries(int count) {
        return with("retries", count, 0, 7, v -> v.retries = count);
    }

    /** How often to repeat a SEND that found no receive posted; 7, the default, means for ever. */
    public QueuePairOptions withRnrRetries(int count) {
        return with("rnrRetries", count, 0, 7, v -> v.rnrRetries = count);
    }

    public int sendDepth() {
        return values.sendDepth;
    }

    public int receiveDepth() {
        return values.receiveDepth;
    }

    public int maxBuffers() {
        return values.maxBuffers;
    }

    public int inlineBytes() {
        return values.inlineBytes;
    }

    public int readDepth() {
        return values.readDepth;
    }

    public int mtu() {
        return values.mtu;
    }

    public int trafficClass() {
        return values.trafficClass;
    }

    public int serviceLevel() {
        return values.serviceLevel;
    }

    public int partitionKey() {
        return values.partitionKey;
    }

    public Duration ackTimeout() {
        return Duration.ofNanos(ACK_UNIT_NANOS << values.ackCode);
    }

    public int retries() {
        return values.retries;
    }

    public int rnrRetries() {
        return values.rnrRetries;
    }

    IbvQp.Retries nativeRetries() {
        return new IbvQp.Retries(values.ackCode, values.retries, RNR_TIMER, values.rnrRetries);
    }
}
