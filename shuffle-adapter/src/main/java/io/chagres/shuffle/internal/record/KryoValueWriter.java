package io.chagres.shuffle.internal.record;

import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.Serializer;
import org.jspecify.annotations.Nullable;

/** Kryo forgets its classes and references after each value, unless a registrator has turned that off. */
final class KryoValueWriter implements ValueWriter {
    private final Serializer serializer;
    private final Scratch bytes = new Scratch();
    private @Nullable SerializationStream stream;

    KryoValueWriter(Serializer serializer) {
        this.serializer = serializer;
    }

    @Override
    public int measure(@Nullable Object key, int keySize, Object value, FieldWriter field) {
        if (stream == null) { // Asked only now, since making a Kryo takes milliseconds.
            if (!serializer.supportsRelocationOfSerializedObjects()) {
                return -1;
            }
            stream = serializer.newInstance().serializeStream(bytes);
        }
        bytes.clear();
        stream.writeValue(value, SerializerStreams.ANY).flush();
        return field.encoded(Field.SERIALIZED, bytes);
    }

    @Override
    public byte[] classes() {
        return new byte[0];
    }

    @Override
    public void close() {
        if (stream != null) {
            stream.close();
            stream = null;
        }
    }
}
