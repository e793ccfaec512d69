package io.chagres.tensor.io;

import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;

/** NumPy's {@code .npy} files. The elements go between the file and the tensor without crossing the heap. */
public final class Npy {
    private Npy() {}

    /**
     * Reads a file into the thread's innermost scope. As in NumPy, a file in Fortran order gives a transposed view.
     * uint16 becomes int32, and uint32 and uint64 become int64.
     *
     * @throws UncheckedIOException if the file is missing or damaged, or holds what a tensor cannot
     * @throws BudgetExceededException if the array does not fit the scope's budget
     */
    public static Tensor read(Path file) {
        return TensorFiles.read(file, in -> {
            try (Scope attempt = Scope.open()) {
                return attempt.keep(read(in, in.size()));
            }
        });
    }

    /**
     * Maps a file instead of reading it. The tensor is read-only, lives as long as the arena and is charged to no
     * budget. <b>If the file is truncated meanwhile, using the tensor can crash the JVM.</b> Replacing it with {@link
     * #write(Path, Tensor)} is safe.
     *
     * @throws UncheckedIOException as {@link #read(Path)} does, and if the elements would have to be converted
     */
    public static Tensor map(Path file, Arena arena) {
        return TensorFiles.read(file, in -> map(in, in.size(), Elements.map(in, arena)));
    }

    /**
     * Writes a file, or replaces one. Readers see the old file or the whole new one.
     *
     * @throws UncheckedIOException if the file cannot be written
     * @throws IllegalArgumentException for bfloat16, which the format lacks
     */
    public static void write(Path file, Tensor tensor) {
        checkWritable("Npy.write", file, tensor);
        TensorFiles.write(file, out -> write(out, tensor.detach()));
    }

    static void checkWritable(String operation, Path file, Tensor tensor) {
        if (tensor.requireOpen(operation).dtype() == DType.BFLOAT16) {
            throw new IllegalArgumentException(operation + ": cannot write " + file
                    + ": .npy has no bfloat16; write astype(DType.FLOAT32), which loses nothing");
        }
    }

    /** Reads an array from at most {@code available} bytes. Like NumPy, it ignores what follows the array. */
    static Tensor read(ReadableByteChannel in, long available) throws IOException {
        NpyHeader header = NpyHeader.read(in, available);
        Tensor stored = Tensor.zeros(header.type().dtype(), storedShape(header));
        Elements.read(in, header.type(), stored);
        return arrange(header, stored);
    }

    /** The array at the channel's position, within the mapping of its whole file. */
    static Tensor map(FileChannel in, long available, MemorySegment file) throws IOException {
        NpyHeader header = NpyHeader.read(in, available);
        return arrange(header, Elements.wrap(file, in.position(), header.type(), storedShape(header)));
    }

    private static long[] storedShape(NpyHeader header) {
        long[] shape = header.shape();
        return header.fortranOrder()
                ? Arrays.stream(reversedAxes(shape.length))
                        .mapToLong(axis -> shape[axis])
                        .toArray()
                : shape;
    }

    private static Tensor arrange(NpyHeader header, Tensor stored) {
        return header.fortranOrder() ? stored.permute(reversedAxes(stored.ndim())) : stored;
    }

    /** Returns the number of bytes. */
    static long write(WritableByteChannel out, Tensor tensor) throws IOException {
        Tensor reversed = tensor.permute(reversedAxes(tensor.ndim()));
        boolean fortranOrder = !tensor.isContiguous() && reversed.isContiguous();
        int header = NpyHeader.write(out, tensor.dtype(), fortranOrder, tensor.shape());
        Elements.write(out, fortranOrder ? reversed : tensor);
        return header + tensor.size() * tensor.dtype().byteSize();
    }

    private static int[] reversedAxes(int rank) {
        return IntStream.range(0, rank).map(axis -> rank - 1 - axis).toArray();
    }
}
