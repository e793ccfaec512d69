package io.chagres.shuffle.internal.record;

import io.chagres.shuffle.internal.spark.Scala;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.io.ObjectStreamConstants;
import java.lang.reflect.Proxy;
import org.apache.spark.serializer.DeserializationStream;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.Serializer;
import org.jspecify.annotations.Nullable;

/** Makes the values of direct records, also those that a {@link ValueWriter} serialized. For one thread. */
public final class ValueReader {
    private static final int RECENT_BITS = 6;

    private final Serializer serializer;

    /** The one that Spark's own deserializers use in a task. */
    private final ClassLoader loader = Thread.currentThread().getContextClassLoader();

    private final ClassIds classes = new ClassIds();
    private final Slice slice = new Slice();

    /** Java's stream gives records that shared a string one object again, which a large group needs to fit the heap. */
    private final @Nullable String @Nullable [] recentTexts;

    private @Nullable ObjectInputStream java;
    private @Nullable DeserializationStream kryo;

    public ValueReader(Serializer serializer) {
        this.serializer = serializer;
        this.recentTexts = serializer.getClass() == JavaSerializer.class ? new String[1 << RECENT_BITS] : null;
    }

    ClassLoader loader() {
        return loader;
    }

    /** Takes a section of class names. */
    void learn(RecordInput section) throws IOException {
        classes.learn(section.readRest(), loader);
    }

    /** The field from {@code at} to {@code end}. */
    public @Nullable Object read(byte[] from, int at, int end) throws IOException {
        if (from[at] == Field.SERIALIZED) {
            return deserialize(from, at, end);
        }
        Object value = FieldReader.read(from, at, end);
        return recentTexts != null && value instanceof String text && text.length() < SharedFields.LONG
                ? shared(recentTexts, text)
                : value;
    }

    private static String shared(@Nullable String[] recent, String text) {
        int length = text.length();
        int sample = length == 0
                ? 0
                : length + 31 * text.charAt(0) + 961 * text.charAt(length / 2) + 29791 * text.charAt(length - 1);
        int slot = (sample * 0x9E3779B9) >>> (Integer.SIZE - RECENT_BITS);
        String known = recent[slot];
        if (known != null && known.equals(text)) {
            return known;
        }
        recent[slot] = text;
        return text;
    }

    private Object deserialize(byte[] from, int at, int end) throws IOException {
        slice.bytes = from;
        slice.position = Field.payloadAt(from, at);
        slice.limit = end;
        if (serializer.getClass() != JavaSerializer.class) {
            if (kryo == null) {
                kryo = serializer.newInstance().deserializeStream(slice);
            }
            return kryo.readValue(SerializerStreams.ANY);
        }
        if (java == null) {
            java = new AloneInput();
        }
        slice.resetFirst = true;
        try {
            return java.readObject();
        } catch (ClassNotFoundException e) {
            throw Scala.undeclared(e);
        }
    }

    /** Gives Kryo back to its pool, for the task's next partition. */
    public void release() {
        if (kryo != null) {
            kryo.close();
            kryo = null;
        }
    }

    /** One value's bytes. */
    private static final class Slice extends InputStream {
        private byte[] bytes = new byte[0];
        private int position;
        private int limit;

        /** Makes a Java stream forget the last value's objects. It looks at a value's first byte on its own. */
        private boolean resetFirst;

        @Override
        public int read() {
            if (resetFirst) {
                resetFirst = false;
                return ObjectStreamConstants.TC_RESET;
            }
            return position < limit ? bytes[position++] & 0xFF : -1;
        }

        @Override
        public int read(byte[] into, int offset, int length) {
            int count = Math.min(length, limit - position);
            System.arraycopy(bytes, position, into, offset, count);
            position += count;
            return count == 0 && length > 0 ? -1 : count;
        }

        @Override
        public int available() {
            return limit - position;
        }
    }

    private final class AloneInput extends ObjectInputStream {
        AloneInput() throws IOException {
            super(slice);
        }

        @Override
        protected void readStreamHeader() {}

        @Override
        protected ObjectStreamClass readClassDescriptor() throws IOException {
            return classes.typeOf((long) readUnsignedShort() << 32 | Integer.toUnsignedLong(readInt()));
        }

        @Override
        protected Class<?> resolveClass(ObjectStreamClass type) {
            return type.forClass();
        }

        @Override
        @SuppressWarnings("deprecation") // Its replacement makes an instance, and the stream wants the class.
        protected Class<?> resolveProxyClass(String[] names) throws ClassNotFoundException {
            Class<?>[] interfaces = new Class<?>[names.length];
            for (int i = 0; i < names.length; i++) {
                interfaces[i] = Class.forName(names[i], false, loader);
            }
            return Proxy.getProxyClass(loader, interfaces);
        }
    }
}
