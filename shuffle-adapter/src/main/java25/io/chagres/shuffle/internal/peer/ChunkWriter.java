package io.chagres.shuffle.internal.peer;

import static io.chagres.shuffle.internal.peer.FetchProtocol.CHUNK;
import static io.chagres.shuffle.internal.peer.FetchProtocol.REPLY_HEADER;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.shuffle.internal.files.Block;
import io.chagres.shuffle.internal.files.MapFile;
import io.chagres.shuffle.internal.files.MapFiles;
import io.chagres.transport.Connection;
import io.chagres.transport.Kind;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes and sends the reply to one request. It reads files, so it runs on a platform thread. */
final class ChunkWriter implements Closeable {
    /** From here up, a message of its own with {@code sendfile} costs less than copying a piece twice. */
    private static final int SENDFILE_FROM = 32 << 10;

    private final MapFiles files;
    private final FetchProtocol.Request request;
    private final MemorySegment buffer;
    private final Connection connection;

    /** The pieces that follow the first message, and the files that stay open for them. */
    private final List<Range> apart = new ArrayList<>();

    private final Set<MapFile> held = new HashSet<>();
    private @Nullable MapFile file;
    private int endOfFile;

    /** The next byte to pack. */
    private int block;

    private long skip;

    /** The bytes of the first message so far. */
    private long size = REPLY_HEADER;

    private record Range(FileChannel file, long position, long length) {}

    ChunkWriter(MapFiles files, FetchProtocol.Request request, MemorySegment buffer, Connection connection) {
        this.files = files;
        this.request = request;
        this.buffer = buffer;
        this.connection = connection;
        skip = request.skip();
    }

    /** Reads what the first message holds. */
    void fill() {
        buffer.set(JAVA_BYTE, 0, FetchProtocol.BLOCKS);
        try {
            for (int i = 0; i < request.ahead(); i++) {
                walk(false);
            }
            markStart();
            walk(true);
        } catch (IOException e) {
            // After some blocks, send those: the next request starts with the bad one, and gets the reason.
            if (size == REPLY_HEADER) {
                byte[] reason = e.toString().getBytes(UTF_8);
                buffer.set(JAVA_BYTE, 0, FetchProtocol.FAILED);
                markStart();
                MemorySegment.copy(reason, 0, buffer, JAVA_BYTE, size, reason.length);
                size += reason.length;
            }
        }
    }

    private void markStart() {
        buffer.set(FetchProtocol.INT, 1, block);
        buffer.set(FetchProtocol.LONG, 5, skip);
    }

    /** Moves on by one chunk. */
    private void walk(boolean packing) throws IOException {
        List<Block> blocks = request.blocks();
        for (long used = REPLY_HEADER; block < blocks.size() && used + Long.BYTES < CHUNK; ) {
            MapFile map = open(blocks);
            int partition = blocks.get(block).partition();
            long length = map.end(partition) - map.start(partition);
            if (skip >= length) {
                throw new IOException(
                        "partition " + partition + " has " + length + " bytes, none of them from " + skip + " on");
            }
            long step = Math.min(length - skip, CHUNK - used - Long.BYTES);
            if (packing) {
                pack(map, map.start(partition) + skip, step, length);
            }
            used += Long.BYTES + step;
            skip += step;
            if (skip == length) {
                block++;
                skip = 0;
            }
        }
    }

    private MapFile open(List<Block> blocks) throws IOException {
        if (file == null || block == endOfFile) {
            if (file != null && !held.contains(file)) {
                file.close();
            }
            endOfFile = MapFiles.endOfMap(blocks, block);
            file = files.open(request.shuffleId(), request.stageId(), blocks.subList(block, endOfFile));
        }
        return file;
    }

    private void pack(MapFile map, long position, long step, long length) throws IOException {
        if (connection.kind() == Kind.TCP && step >= SENDFILE_FROM) {
            apart.add(new Range(map.channelTo(position + step), position, step));
            held.add(map);
            buffer.set(FetchProtocol.LONG, size, -length);
            size += Long.BYTES;
        } else {
            map.readFully(position, buffer.asSlice(size + Long.BYTES, step).asByteBuffer());
            buffer.set(FetchProtocol.LONG, size, length);
            size += Long.BYTES + step;
        }
    }

    /** Whether sending will read files too. */
    boolean sendsFiles() {
        return !apart.isEmpty();
    }

    void send() throws IOException {
        if (size > FetchProtocol.LARGEST_REQUEST) {
            connection.send(FetchProtocol.LONG_REPLY_FOLLOWS);
        }
        connection.send(buffer, 0, size);
        for (Range range : apart) {
            connection.send(range.file, range.position, range.length);
        }
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            held.add(file);
        }
        for (MapFile open : held) {
            open.close();
        }
    }
}
