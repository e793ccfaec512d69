package io.chagres.tensor.io;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_CHAR;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.ffi.NativeMemory;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.mapped.Mappings;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;

/** Moves a tensor's elements, in C order, to and from a channel. */
final class Elements {
    /** The most that one call moves, and that a scattered view is gathered by. */
    private static final long CHUNK = 4 << 20;

    private Elements() {}

    /** Fills a contiguous tensor, converting in place. */
    static void read(ReadableByteChannel in, StoredType type, Tensor tensor) throws IOException {
        MemorySegment memory = tensor.segment();
        MemorySegment stored = memory.asSlice(0, tensor.size() * type.width());
        for (long done = 0; done < stored.byteSize(); done += CHUNK) {
            for (ByteBuffer chunk = chunk(stored, done); chunk.hasRemaining(); ) {
                if (in.read(chunk) < 0) {
                    throw new IOException("it was truncated while it was being read");
                }
            }
        }
        if (type.width() > 1 && !type.order().equals(ByteOrder.nativeOrder())) {
            ValueLayout element = type.width() == 2 ? JAVA_CHAR : type.width() == 4 ? JAVA_INT : JAVA_LONG;
            MemorySegment.copy(stored, element.withOrder(type.order()), 0, stored, element, 0, tensor.size());
        }
        Float8 float8 = type.float8();
        if (float8 != null) {
            float[] values = float8.table();
            for (long i = tensor.size() - 1; i >= 0; i--) { // From the back, as in widen.
                memory.setAtIndex(JAVA_FLOAT, i, values[Byte.toUnsignedInt(memory.get(JAVA_BYTE, i))]);
            }
        } else if (type.unsigned()) {
            widen(memory, type.width(), tensor.size());
        } else if (type.dtype() == DType.BOOL) {
            for (long i = 0; i < memory.byteSize(); i++) {
                memory.set(JAVA_BYTE, i, (byte) (memory.get(JAVA_BYTE, i) != 0 ? 1 : 0));
            }
        }
    }

    /** The whole file, read-only. It is presented as plain native memory, so that compiled loops meet only one kind. */
    static MemorySegment map(FileChannel in, Arena arena) throws IOException {
        MemorySegment mapped = Mappings.map(in, arena);
        return NativeMemory.adopt(mapped, () -> {})
                .view(0, mapped.byteSize(), arena)
                .asReadOnly();
    }

    static Tensor wrap(MemorySegment file, long start, StoredType type, long[] shape) throws IOException {
        if (type.unsigned() || type.float8() != null) {
            throw unmappable(type.unsigned() ? "uint" + 8 * type.width() : String.valueOf(type.float8()));
        }
        if (type.width() > 1 && !type.order().equals(ByteOrder.nativeOrder())) {
            throw unmappable("the other byte order");
        }
        return Tensor.wrap(file.asSlice(start, type.bytes(shape)), type.dtype(), shape);
    }

    private static IOException unmappable(String content) {
        return new UnreadableEntryException(
                "it holds " + content + ", which must be converted and so cannot be mapped; use read");
    }

    /** Works from the back, so that no value is overwritten before it is read. */
    private static void widen(MemorySegment memory, int width, long count) throws IOException {
        for (long i = count - 1; i >= 0; i--) {
            if (width == 2) {
                memory.setAtIndex(JAVA_INT, i, memory.getAtIndex(JAVA_CHAR, i));
            } else if (width == 4) {
                memory.setAtIndex(JAVA_LONG, i, Integer.toUnsignedLong(memory.getAtIndex(JAVA_INT, i)));
            } else if (memory.getAtIndex(JAVA_LONG, i) < 0) {
                throw new UnreadableEntryException(
                        "it holds the uint64 value " + Long.toUnsignedString(memory.getAtIndex(JAVA_LONG, i))
                                + ", which does not fit int64; save the array as float64");
            }
        }
    }

    static void write(WritableByteChannel out, Tensor tensor) throws IOException {
        long bytes = tensor.size() * tensor.dtype().byteSize();
        if (tensor.isContiguous()) {
            for (long done = 0; done < bytes; done += CHUNK) {
                for (ByteBuffer chunk = chunk(tensor.segment(), done); chunk.hasRemaining(); ) {
                    out.write(chunk);
                }
            }
        } else if (bytes <= CHUNK) {
            try (Scope temporary = Scope.open()) {
                write(out, tensor.copy());
            }
        } else if (tensor.size(0) == 1) {
            write(out, tensor.select(0, 0));
        } else {
            long half = tensor.size(0) / 2;
            write(out, tensor.narrow(0, 0, half));
            write(out, tensor.narrow(0, half, tensor.size(0) - half));
        }
    }

    private static ByteBuffer chunk(MemorySegment memory, long start) {
        return memory.asSlice(start, Math.min(CHUNK, memory.byteSize() - start)).asByteBuffer();
    }
}
