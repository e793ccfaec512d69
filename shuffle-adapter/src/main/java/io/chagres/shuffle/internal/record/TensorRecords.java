package io.chagres.shuffle.internal.record;

import io.chagres.shuffle.internal.format.Bytes;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Records whose value is a tensor, of any size, with no serializer. A record is the key's {@link Field}, a byte for the
 * element type, a byte for the rank, each size in 8 bytes, and the elements in C order. For one thread.
 */
final class TensorRecords {
    /** A view is copied whole before it is written. The serializer copies a larger one in parts. */
    private static final long LARGEST_VIEW = 1 << 20;

    private final TensorApi api;

    TensorRecords(ClassLoader loader) {
        api = new TensorApi(loader);
    }

    /** The codec for this value's kind, or null if it is no tensor. */
    static @Nullable TensorRecords forValue(@Nullable Object value) {
        return value != null && value.getClass().getName().equals(TensorApi.TENSOR)
                ? new TensorRecords(value.getClass().getClassLoader())
                : null;
    }

    boolean takes(@Nullable Object value) {
        return value != null && api.isTensor(value) && (api.isContiguous(value) || api.size(value) <= LARGEST_VIEW);
    }

    long elements(Object tensor) {
        return api.size(tensor);
    }

    /** Writes a record whose key has just been measured. */
    void write(Batch batch, int partition, FieldWriter key, int keySize, Object tensor) throws IOException {
        long[] shape = api.shape(tensor);
        int start = batch.claim(partition, keySize + 2 + shape.length * Long.BYTES);
        byte[] to = batch.bytes();
        int at = key.write(to, start);
        to[at++] = (byte) api.dtype(tensor);
        to[at++] = (byte) shape.length;
        for (long size : shape) {
            Bytes.putLong(to, at, size);
            at += Long.BYTES;
        }
        api.visit(tensor, bytes -> batch.append(partition, bytes));
    }

    Tuple2<@Nullable Object, @Nullable Object> read(RecordInput in) throws IOException {
        int end;
        while ((end = Field.end(in.bytes(), in.position(), in.limit())) > in.limit()) {
            in.require(end - in.position());
        }
        Object key = FieldReader.read(in.bytes(), in.position(), end);
        in.advance(end - in.position());
        in.require(2);
        int type = in.read();
        long[] shape = new long[in.read()];
        in.require(shape.length * Long.BYTES);
        for (int axis = 0; axis < shape.length; axis++) {
            shape[axis] = Bytes.getLong(in.bytes(), in.position());
            in.advance(Long.BYTES);
        }
        Object tensor = api.create(type, shape);
        api.visit(tensor, in::readFully);
        return new Tuple2<>(key, tensor);
    }
}
