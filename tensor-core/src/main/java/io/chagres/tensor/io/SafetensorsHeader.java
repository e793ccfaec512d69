package io.chagres.tensor.io;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.tensor.DType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What precedes the data of a safetensors file, checked against the file's size. */
record SafetensorsHeader(List<Entry> entries, Map<String, String> metadata) {
    static final String METADATA = "__metadata__";

    /** The format's own limit. */
    static final int LONGEST = 100_000_000;

    /** A tensor that lies from {@code start} up to {@code end} in the file. */
    record Entry(String name, StoredType type, List<Long> sizes, long start, long end) {
        long[] shape() {
            return sizes.stream().mapToLong(Long::longValue).toArray();
        }
    }

    static String code(DType dtype) {
        return switch (dtype) {
            case BOOL -> "BOOL";
            case UINT8 -> "U8";
            case BFLOAT16 -> "BF16";
            default -> (dtype.isFloating() ? "F" : "I") + 8 * dtype.byteSize();
        };
    }

    static SafetensorsHeader read(FileChannel in) throws IOException {
        long size = in.size();
        ByteBuffer first = TensorFiles.take(in, 0, (int) Math.min(size, 9));
        if (size >= 4 && first.getInt(0) == 0x04034b50) {
            throw new IOException("it is a zip archive such as .npz or a PyTorch checkpoint, not a safetensors file");
        }
        if (size < 9) {
            throw new IOException("it is truncated: " + size + " bytes are too few for a safetensors header");
        }
        long length = first.getLong(0);
        if (length < 0 || length > LONGEST) {
            throw new IOException(
                    first.get(8) != '{'
                            ? "it is not a safetensors file: no JSON header follows its first 8 bytes"
                            : "its header is oversized: it claims " + Long.toUnsignedString(length)
                                    + " bytes, and the most is " + LONGEST);
        }
        if (length > size - 8) {
            throw new IOException("it is truncated: it ends inside its header of " + length + " bytes");
        }
        if (!(Json.parse(text(TensorFiles.take(in, 8, (int) length))) instanceof Map<?, ?> fields)) {
            throw new IOException("its header is not a JSON object");
        }
        List<Entry> entries = new ArrayList<>();
        for (Map.Entry<?, ?> field : fields.entrySet()) {
            if (!METADATA.equals(field.getKey())) {
                entries.add(entry(String.valueOf(field.getKey()), field.getValue(), 8 + length));
            }
        }
        checkCover(entries, 8 + length, size);
        return new SafetensorsHeader(entries, metadata(fields.get(METADATA)));
    }

    private static String text(ByteBuffer bytes) throws IOException {
        try {
            return UTF_8.newDecoder().decode(bytes).toString();
        } catch (CharacterCodingException e) {
            throw new IOException("its header is not UTF-8", e);
        }
    }

    private static Map<String, String> metadata(@Nullable Object value) throws IOException {
        Map<String, String> metadata = new LinkedHashMap<>();
        if (value instanceof Map<?, ?> fields && fields.values().stream().allMatch(String.class::isInstance)) {
            fields.forEach((key, text) -> metadata.put(String.valueOf(key), String.valueOf(text)));
        } else if (value != null && !value.equals(new Json.Other("null"))) {
            throw new IOException("its " + METADATA + " is not an object of strings");
        }
        return metadata;
    }

    private static Entry entry(String name, @Nullable Object value, long data) throws IOException {
        try {
            if (!(value instanceof Map<?, ?> fields)
                    || !(fields.get("dtype") instanceof String code)
                    || !(fields.get("shape") instanceof List<?> sizes)
                    || !sizes.stream().allMatch(Long.class::isInstance)
                    || !(fields.get("data_offsets") instanceof List<?> offsets)
                    || offsets.size() != 2
                    || !(offsets.get(0) instanceof Long start)
                    || !(offsets.get(1) instanceof Long end)) {
                throw new IOException("it lacks a dtype, a shape of sizes or two data_offsets");
            }
            Entry entry = new Entry(
                    name, type(code), sizes.stream().map(Long.class::cast).toList(), data + start, data + end);
            long needed = entry.type.bytes(entry.shape());
            if (needed != end - start) {
                throw new IOException(code + " in the shape " + Arrays.toString(entry.shape()) + " needs " + needed
                        + " bytes, but its offsets span " + (end - start));
            }
            return entry;
        } catch (IOException e) {
            throw TensorFiles.within(name, e);
        }
    }

    private static StoredType type(String code) throws IOException {
        for (DType dtype : DType.values()) {
            if (code(dtype).equals(code)) {
                return new StoredType(dtype, dtype.byteSize(), false, LITTLE_ENDIAN);
            }
        }
        return switch (code) {
            case "U16" -> new StoredType(DType.INT32, 2, true, LITTLE_ENDIAN);
            case "U32" -> new StoredType(DType.INT64, 4, true, LITTLE_ENDIAN);
            case "U64" -> new StoredType(DType.INT64, 8, true, LITTLE_ENDIAN);
            default ->
                throw new IOException("it holds " + (code.startsWith("C") ? "complex numbers, " : "the type ")
                        + PythonLiteral.excerpt(code) + "; only BOOL, integers, F16, BF16, F32 and F64 can be read");
        };
    }

    /** Tensors must fill the data exactly, so a small file cannot ask for much memory. */
    private static void checkCover(List<Entry> entries, long data, long size) throws IOException {
        long next = data;
        for (Entry entry : entries.stream()
                .sorted(Comparator.comparingLong(Entry::start).thenComparingLong(Entry::end))
                .toList()) {
            if (entry.start != next) {
                throw TensorFiles.within(
                        entry.name,
                        new IOException(
                                entry.start < next ? "it overlaps another tensor" : "there is a gap before it"));
            }
            next = entry.end;
        }
        if (next != size) {
            throw new IOException((next > size ? "it is truncated" : "it has bytes after its last tensor")
                    + ": the header describes " + next + " bytes, and there are " + size);
        }
    }
}
