package io.chagres.tensor.io;

import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.io.UncheckedIOException;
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
        try (FileChannel in = TensorFiles.open(file);
                Scope attempt = Scope.open()) {
            return attempt.keep(read(in, in.size()));
        } catch (IOException e) {
            throw TensorFiles.failure("read", file, e);
        } catch (BudgetExceededException e) {
            throw new BudgetExceededException("cannot read " + file + ": " + e.getMessage());
        }
    }

    /**
     * Writes a file, or replaces one. Readers see the old file or the whole new one.
     *
     * @throws UncheckedIOException if the file cannot be written
     * @throws IllegalArgumentException for bfloat16, which the format lacks
     */
    public static void write(Path file, Tensor tensor) {
        if (tensor.requireOpen("Npy.write").dtype() == DType.BFLOAT16) {
            throw new IllegalArgumentException("cannot write " + file
                    + ": .npy has no bfloat16; write astype(DType.FLOAT32), which loses nothing");
        }
        try {
            TensorFiles.replace(file, out -> write(out, tensor.detach()));
        } catch (IOException e) {
            throw TensorFiles.failure("write", file, e);
        }
    }

    /** Reads an array from at most {@code available} bytes. Like NumPy, it ignores what follows the array. */
    private static Tensor read(ReadableByteChannel in, long available) throws IOException {
        NpyHeader header = NpyHeader.read(in, available);
        long[] shape = header.shape();
        int[] reversed = reversedAxes(shape.length);
        long[] stored = header.fortranOrder()
                ? Arrays.stream(reversed).mapToLong(axis -> shape[axis]).toArray()
                : shape;
        Tensor tensor = Tensor.zeros(header.type().dtype(), stored);
        Elements.read(in, header.type(), tensor);
        return header.fortranOrder() ? tensor.permute(reversed) : tensor;
    }

    private static void write(WritableByteChannel out, Tensor tensor) throws IOException {
        Tensor reversed = tensor.permute(reversedAxes(tensor.ndim()));
        boolean fortranOrder = !tensor.isContiguous() && reversed.isContiguous();
        NpyHeader.write(out, tensor.dtype(), fortranOrder, tensor.shape());
        Elements.write(out, fortranOrder ? reversed : tensor);
    }

    private static int[] reversedAxes(int rank) {
        return IntStream.range(0, rank).map(axis -> rank - 1 - axis).toArray();
    }
}
