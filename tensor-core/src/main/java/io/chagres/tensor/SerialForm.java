package io.chagres.tensor;

import static io.chagres.tensor.internal.core.TensorInternals.detached;

import io.chagres.memory.Scope;
import io.chagres.tensor.internal.elements.Creation;
import io.chagres.tensor.internal.elements.ElementAccess;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Stands for a tensor in an object stream: the type's name, the rank, the sizes, and the elements' bytes in C order. */
final class SerialForm implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final int CHUNK = 1 << 16;

    private transient Tensor tensor;

    SerialForm(Tensor tensor) {
        this.tensor = detached(tensor);
    }

    private void writeObject(ObjectOutputStream out) throws IOException {
        out.defaultWriteObject();
        out.writeUTF(tensor.dtype().name());
        out.writeByte(tensor.ndim());
        for (long size : tensor.shape()) {
            out.writeLong(size);
        }
        if (tensor.size() > 0) {
            write(tensor, out, chunkFor(tensor));
        }
    }

    /** A large view is halved until a copy of a part is small. */
    private static void write(Tensor part, ObjectOutputStream out, byte[] chunk) throws IOException {
        if (!part.isContiguous() && part.size() > CHUNK) {
            long half = part.size(0) / 2;
            if (half == 0) {
                write(part.select(0, 0), out, chunk);
            } else {
                write(part.narrow(0, 0, half), out, chunk);
                write(part.narrow(0, half, part.size(0) - half), out, chunk);
            }
            return;
        }
        try (Scope temporary = Scope.open()) {
            MemorySegment bytes = ElementAccess.bytes(part.contiguous());
            for (long at = 0; at < bytes.byteSize(); at += chunk.length) {
                int length = (int) Math.min(chunk.length, bytes.byteSize() - at);
                MemorySegment.copy(bytes, ValueLayout.JAVA_BYTE, at, chunk, 0, length);
                out.write(chunk, 0, length);
            }
        }
    }

    private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
        in.defaultReadObject();
        try (Scope.Entry _ = Scope.automatic().enter()) {
            DType dtype = DType.valueOf(in.readUTF());
            long[] shape = new long[in.readUnsignedByte()];
            for (int axis = 0; axis < shape.length; axis++) {
                shape[axis] = in.readLong();
            }
            tensor = Creation.uninitialized("deserialize", dtype, shape);
        } catch (IllegalArgumentException e) {
            throw new InvalidObjectException("the stream holds no valid tensor: " + e.getMessage(), e);
        }
        MemorySegment bytes = ElementAccess.bytes(tensor);
        byte[] chunk = chunkFor(tensor);
        for (long at = 0; at < bytes.byteSize(); at += chunk.length) {
            int length = (int) Math.min(chunk.length, bytes.byteSize() - at);
            in.readFully(chunk, 0, length);
            MemorySegment.copy(chunk, 0, bytes, ValueLayout.JAVA_BYTE, at, length);
        }
    }

    private static byte[] chunkFor(Tensor tensor) {
        return new byte[(int) Math.min(CHUNK, tensor.size() * tensor.dtype().byteSize())];
    }

    private Object readResolve() {
        return tensor;
    }
}
