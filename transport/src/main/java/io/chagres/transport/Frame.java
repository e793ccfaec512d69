package io.chagres.transport;

import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Wire;
import java.lang.foreign.MemorySegment;
import java.util.stream.IntStream;

/**
 * A header on the control lane. Every request gets one {@link #REPLY}, in the order of the requests. Frames
 * are reused, so whoever keeps one copies it.
 */
final class Frame {
    static final int BYTES = 32;

    /** The most payload that follows one frame. */
    static final long MAX_PAYLOAD = 4L << 20;

    /** The most requests that one side may have unanswered, and the most windows that it may hold. */
    static final int MAX_REQUESTS = Device.CALLERS;

    /** Asks for a range of a region, which comes as {@link #DATA} before the reply. */
    static final int READ = 1;

    /** Is followed by the bytes for a range of a region. */
    static final int WRITE = 2;

    /** Asks for a device's access, in {@code code}, to the start of a range. The reply holds a target. */
    static final int LEASE = 3;

    /** Gives back the lease that has this key. */
    static final int RELEASE = 4;

    /** Asks to join the two sides' devices. The offset holds the sender's token, and that of the reply the peer's. */
    static final int ATTACH = 5;

    /** Is followed by the bytes that the oldest request asked for. They count only if the reply is OK. */
    static final int DATA = 6;

    /** Answers the oldest request with one of the codes below. */
    static final int REPLY = 7;

    static final int OK = 0;
    static final int REVOKED = 1;
    static final int OUT_OF_RANGE = 2;
    static final int FORBIDDEN = 3;

    /** No lease just now: use {@link #READ} or {@link #WRITE}. */
    static final int DECLINED = 4;

    private static final Frame[] REPLIES = IntStream.rangeClosed(OK, DECLINED)
            .mapToObj(code -> new Frame(REPLY, code, 0, 0, 0, 0))
            .toArray(Frame[]::new);

    private int type;
    private int code;
    private int key;
    private long region;
    private long offset;
    private long length;

    Frame() {}

    Frame(int type, int code, int key, long region, long offset, long length) {
        set(type, code, key, region, offset, length);
    }

    /** A constant, which must not be set. */
    static Frame reply(int code) {
        return REPLIES[code];
    }

    void set(int type, int code, int key, long region, long offset, long length) {
        this.type = type;
        this.code = code;
        this.key = key;
        this.region = region;
        this.offset = offset;
        this.length = length;
    }

    void set(Frame other) {
        set(other.type, other.code, other.key, other.region, other.offset, other.length);
    }

    int type() {
        return type;
    }

    int code() {
        return code;
    }

    int key() {
        return key;
    }

    long region() {
        return region;
    }

    long offset() {
        return offset;
    }

    long length() {
        return length;
    }

    void readFrom(MemorySegment bytes) {
        set(
                bytes.get(Wire.BYTE, 0),
                bytes.get(Wire.BYTE, 1),
                bytes.get(Wire.INT, 4),
                bytes.get(Wire.LONG, 8),
                bytes.get(Wire.LONG, 16),
                bytes.get(Wire.LONG, 24));
    }

    void writeTo(MemorySegment bytes) {
        bytes.set(Wire.INT, 0, (type & 0xff) | (code & 0xff) << 8);
        bytes.set(Wire.INT, 4, key);
        bytes.set(Wire.LONG, 8, region);
        bytes.set(Wire.LONG, 16, offset);
        bytes.set(Wire.LONG, 24, length);
    }
}
