package io.chagres.shuffle.internal.peer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.shuffle.internal.files.Block;
import io.chagres.transport.Connection;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The messages between two executors, each of which may fetch from the other. A request names blocks, never a path, and the
 * server keeps no state between requests. It cuts the blocks into chunks and sends one. A reducer asks for the next
 * chunks before the first has come by saying how many to pass over. Requests are answered in order. Numbers are
 * little-endian.
 *
 * <pre>
 * hello    u8 HELLO, then UTF-8 text: the id of the executor that has connected
 * request  u8 REQUEST, i32 shuffle, i32 the reducer's stage, i64 bytes to skip in the first block, i32 chunks to pass over,
 *          then per block: i64 map, i32 partition
 * reply    u8 BLOCKS, i32 the block and i64 the byte at which the chunk starts, then per block: i64 its whole length,
 *          then its bytes. If the length is negated, the bytes are a further message. All is cut off at CHUNK bytes
 *     or   u8 FAILED, the same place, then UTF-8 text: why the block there cannot be read
 * </pre>
 *
 * <p>A reply whose first message is longer than any request is announced by a message of one byte, LONG_REPLY.
 */
final class FetchProtocol {
    static final ValueLayout.OfInt INT = JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    static final ValueLayout.OfLong LONG = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    static final byte HELLO = 4;
    static final byte REQUEST = 5;
    static final byte LONG_REPLY = 6;

    /** It lets the receiver take what follows straight into the buffer of the oldest request. */
    static final MemorySegment LONG_REPLY_FOLLOWS =
            MemorySegment.ofArray(new byte[] {LONG_REPLY}).asReadOnly();

    static final byte BLOCKS = 1;
    static final byte FAILED = 3;

    static final int CHUNK = Buffers.SIZE;

    /** This keeps a request within 4 KiB, which the transport moves from and to the heap without taking native memory. */
    static final int MOST_BLOCKS = 336;

    static final int REPLY_HEADER = 13;

    private static final int MOST_AHEAD = 16;
    private static final int REQUEST_HEADER = 21;
    private static final int REQUEST_ENTRY = 12;
    static final int LARGEST_REQUEST = REQUEST_HEADER + MOST_BLOCKS * REQUEST_ENTRY;

    record Request(int shuffleId, int stageId, long skip, int ahead, List<Block> blocks) {
        MemorySegment encode() {
            MemorySegment to = MemorySegment.ofArray(new byte[REQUEST_HEADER + blocks.size() * REQUEST_ENTRY]);
            to.set(JAVA_BYTE, 0, REQUEST);
            to.set(INT, 1, shuffleId);
            to.set(INT, 5, stageId);
            to.set(LONG, 9, skip);
            to.set(INT, 17, ahead);
            long at = REQUEST_HEADER;
            for (Block block : blocks) {
                to.set(LONG, at, block.mapId());
                to.set(INT, at + 8, block.partition());
                at += REQUEST_ENTRY;
            }
            return to;
        }

        static Request decode(MemorySegment from) throws IOException {
            long entries = from.byteSize() - REQUEST_HEADER;
            if (entries <= 0
                    || entries % REQUEST_ENTRY != 0
                    || from.get(LONG, 9) < 0
                    || Integer.compareUnsigned(from.get(INT, 17), MOST_AHEAD) > 0) {
                throw new IOException("malformed shuffle request of " + from.byteSize() + " bytes");
            }
            List<Block> blocks = new ArrayList<>();
            for (long at = REQUEST_HEADER; at < from.byteSize(); at += REQUEST_ENTRY) {
                blocks.add(new Block(from.get(LONG, at), -1, from.get(INT, at + 8), 0));
            }
            return new Request(from.get(INT, 1), from.get(INT, 5), from.get(LONG, 9), from.get(INT, 17), blocks);
        }
    }

    /**
     * A reply that has been received.
     *
     * @param block where among the request's blocks it starts
     * @param failure why the block there cannot be read, if so
     */
    record Reply(
            int block,
            long skip,
            List<Chunk.Piece> pieces,
            @Nullable String failure) {
        /** Receives the rest of a reply into the buffer that starts with its first message, of {@code size} bytes. */
        static Reply receive(Connection connection, Request request, MemorySegment buffer, int size)
                throws IOException {
            if (size < REPLY_HEADER) {
                throw malformed();
            }
            int block = buffer.get(INT, 1);
            long skip = buffer.get(LONG, 5);
            if (buffer.get(JAVA_BYTE, 0) == FAILED) {
                byte[] text = buffer.asSlice(REPLY_HEADER, size - REPLY_HEADER).toArray(JAVA_BYTE);
                return new Reply(block, skip, List.of(), new String(text, UTF_8));
            }
            if (buffer.get(JAVA_BYTE, 0) != BLOCKS || block < 0 || skip < 0) {
                throw malformed();
            }
            List<Chunk.Piece> pieces = receivePieces(connection, buffer, size, skip);
            if (pieces.size() > request.blocks.size() - block) {
                throw malformed();
            }
            return new Reply(block, skip, pieces, null);
        }

        private static List<Chunk.Piece> receivePieces(Connection connection, MemorySegment buffer, int size, long skip)
                throws IOException {
            List<Chunk.Piece> pieces = new ArrayList<>();
            int apart = 0;
            for (int at = REPLY_HEADER; at < size; ) {
                if (size - at < Long.BYTES) {
                    throw malformed();
                }
                long length = buffer.get(LONG, at);
                at += Long.BYTES;
                long left = Math.abs(length) - (pieces.isEmpty() ? skip : 0);
                int step = (int) Math.min(left, CHUNK - at - apart);
                if (length == Long.MIN_VALUE
                        || left <= 0
                        || step <= 0
                        || step > (length > 0 ? size - at : CHUNK - size - apart)) {
                    throw malformed();
                }
                pieces.add(new Chunk.Piece(length > 0 ? at : size + apart, step, step == left));
                if (length > 0) {
                    at += step;
                } else if (connection.receive(buffer, (long) size + apart, step) == step) {
                    apart += step;
                } else {
                    throw malformed();
                }
            }
            return pieces;
        }
    }

    private FetchProtocol() {}

    static byte type(MemorySegment message) {
        return message.byteSize() == 0 ? 0 : message.get(JAVA_BYTE, 0);
    }

    static MemorySegment hello(String executorId) {
        return MemorySegment.ofArray(((char) HELLO + executorId).getBytes(UTF_8));
    }

    static String executorId(MemorySegment hello) {
        return new String(hello.asSlice(1).toArray(JAVA_BYTE), UTF_8);
    }

    static IOException malformed() {
        return new IOException("its reply is malformed");
    }
}
