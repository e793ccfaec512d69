package io.chagres.shuffle.internal.record;

import io.chagres.shuffle.internal.format.BlockFormat;
import io.chagres.shuffle.internal.format.Encoding;
import java.io.IOException;
import java.util.Objects;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * Turns records into bytes at once, since Spark reuses the objects. Types are known only from the records themselves, so
 * it writes directly until the first record that it cannot, and uses the serializer's stream from there on; that keeps
 * each partition in order. For one thread.
 */
public final class RecordEncoder {
    private final Serializer serializer;
    private final int directTypes;
    private final Batch batch;
    private final FieldWriter keys;
    private final FieldWriter values;
    private final @Nullable ValueWriter serializedValues;
    private final @Nullable Rows rows;
    private final @Nullable SharedFields shared;
    /** Set by a first record whose value is a tensor. */
    private @Nullable TensorRecords tensors;

    private boolean sharesMuch;
    private boolean writesDirect;
    private boolean serializedAValue;
    private @Nullable String whyStream;
    private @Nullable SerializerStreams streams;

    /** With {@code serializedValues}, a record is direct whenever its key is. */
    public RecordEncoder(
            Serializer serializer,
            int directTypes,
            BlockFormat format,
            @Nullable ValueWriter serializedValues,
            Batch batch)
            throws IOException {
        this.serializer = serializer;
        this.directTypes = directTypes;
        this.serializedValues = serializedValues;
        this.batch = batch;
        keys = new FieldWriter(directTypes, format.favoursFixedWidth());
        values = new FieldWriter(directTypes, format.favoursFixedWidth());
        writesDirect = directTypes != DirectTypes.NONE;
        rows = serializer.getClass().getName().equals(Rows.SERIALIZER) ? new Rows(serializer) : null;
        shared = serializer.getClass() == JavaSerializer.class ? new SharedFields() : null;
        batch.encodeAs(rows != null ? Encoding.ROWS : Encoding.DIRECT);
    }

    /** Writes a record in whichever way it needs. */
    public void write(int partition, @Nullable Object key, @Nullable Object value) throws IOException {
        if (!tryWrite(partition, key, value)) {
            serialize(partition, key, value);
        }
    }

    /** Writes a record, unless it needs the serializer's stream. */
    public boolean tryWrite(int partition, @Nullable Object key, @Nullable Object value) throws IOException {
        if (rows != null) {
            writeRow(rows, partition, Objects.requireNonNull(value));
            return true;
        }
        int keySize = writesDirect ? keys.measure(key) : -1;
        if (batch.total() == 0 && keySize >= 0) {
            lookForTensors(value);
        }
        if (tensors != null) {
            writesDirect = keySize >= 0 && writeTensor(tensors, partition, key, keySize, value);
            return writesDirect;
        }
        int valueSize = keySize < 0 ? -1 : values.measure(value);
        if (valueSize < 0 && keySize >= 0 && serializedValues != null && value != null) {
            valueSize = serializedValues.measure(key, keySize, value, values);
            serializedAValue = true;
        }
        if (valueSize < 0
                || keySize + valueSize > DirectRecord.MAX_SIZE
                || sharesMuch(partition, key, value, keySize + valueSize)) {
            writesDirect = false;
            return false;
        }
        int at = batch.claim(partition, keySize + valueSize);
        values.write(batch.bytes(), keys.write(batch.bytes(), at));
        return true;
    }

    /** A reducer that sorts needs each record in a page, and a Kryo registrator may have its own way with tensors. */
    private void lookForTensors(@Nullable Object value) throws IOException {
        tensors = serializedValues == null && directTypes == DirectTypes.ALL ? TensorRecords.forValue(value) : null;
        if (tensors != null) {
            batch.encodeAs(Encoding.ROWS);
        }
    }

    private boolean writeTensor(
            TensorRecords codec, int partition, @Nullable Object key, int keySize, @Nullable Object value)
            throws IOException {
        if (value == null || !codec.takes(value)) {
            return false;
        }
        if (shared != null) {
            shared.addObject(partition, value, codec.elements(value) * Float.BYTES);
        }
        if (sharesMuch(partition, key, null, SharedFields.LONG)) {
            return false;
        }
        codec.write(batch, partition, keys, keySize, value);
        return true;
    }

    private boolean sharesMuch(int partition, @Nullable Object key, @Nullable Object value, int size) {
        if (size < SharedFields.LONG || shared == null) {
            return false;
        }
        sharesMuch = shared.add(partition, key, value) > batch.total() / 16;
        return sharesMuch;
    }

    private void writeRow(Rows codec, int partition, Object row) throws IOException {
        int size = codec.measure(row);
        if (size <= Batch.BYTES) {
            int at = batch.claim(partition, size);
            codec.write(row, batch.bytes(), at);
        } else {
            Batch.Output output = batch.new Output();
            output.partition = partition;
            codec.write(row, output);
        }
    }

    /** Writes a record for which {@link #tryWrite} returned false. */
    public void serialize(int partition, @Nullable Object key, @Nullable Object value) throws IOException {
        if (streams == null) {
            whyStream = directTypes == DirectTypes.NONE
                    ? "it is the job's own serializer"
                    : sharesMuch
                            ? "its records share long strings or arrays, which that writes once"
                            : "a record of " + type(key) + " and " + type(value) + " has no direct form"
                                    + (directTypes == DirectTypes.ALL
                                            ? ""
                                            : ", or the job registered a serializer for it");
            batch.encodeAs(Encoding.STREAM);
            streams = new SerializerStreams(serializer, batch);
        }
        streams.write(partition, key, value);
    }

    private static String type(@Nullable Object value) {
        return value == null ? "null" : value.getClass().getTypeName();
    }

    /** How the records were encoded, and why not directly. */
    public String path() {
        String name = serializer.getClass().getSimpleName();
        if (whyStream != null) {
            return "through " + name + ", because " + whyStream;
        }
        if (tensors != null) {
            return "direct, with tensors from their own memory";
        }
        return serializedAValue ? "direct, with values as the bytes of " + name : "direct";
    }

    /** Hands over all that belongs to a partition that gets no more records. */
    public void finish(int partition) throws IOException {
        if (streams != null) {
            streams.finish(partition);
        }
        batch.flush();
    }

    public void finishAll() throws IOException {
        if (streams != null) {
            streams.finishAll();
        }
        batch.flush();
    }
}
