package io.chagres.tensor.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * Files of named tensors in the safetensors format. A file that is missing or damaged, or cannot be written, throws
 * {@link UncheckedIOException}; the whole header is checked before any tensor is allocated.
 */
public final class Safetensors {
    private Safetensors() {}

    /**
     * Reads every tensor into the thread's innermost scope, in the header's order. Unsigned types widen as in {@link Npy#read}.
     *
     * @throws BudgetExceededException if they do not fit the scope's budget; then none stays
     */
    public static Map<String, Tensor> read(Path file) {
        return TensorFiles.read(file, in -> {
            try (Scope attempt = Scope.open()) {
                Map<String, Tensor> tensors = new LinkedHashMap<>();
                for (SafetensorsHeader.Entry entry : SafetensorsHeader.read(in).entries()) {
                    Tensor tensor = Tensor.zeros(entry.type().dtype(), entry.shape());
                    try {
                        Elements.read(in.position(entry.start()), entry.type(), tensor);
                    } catch (IOException e) {
                        throw TensorFiles.within(entry.name(), e);
                    }
                    tensors.put(entry.name(), tensor);
                }
                tensors.values().forEach(attempt::keep);
                return tensors;
            }
        });
    }

    /** Maps the file as {@link Npy#map} does, with the same risk. */
    public static Map<String, Tensor> map(Path file, Arena arena) {
        return TensorFiles.read(file, in -> {
            List<SafetensorsHeader.Entry> entries = SafetensorsHeader.read(in).entries();
            MemorySegment whole = Elements.map(in, arena);
            Map<String, Tensor> tensors = new LinkedHashMap<>();
            for (SafetensorsHeader.Entry entry : entries) {
                try {
                    tensors.put(entry.name(), Elements.wrap(whole, entry.start(), entry.type(), entry.shape()));
                } catch (IOException e) {
                    throw TensorFiles.within(entry.name(), e);
                }
            }
            return tensors;
        });
    }

    /** The strings that the header carries beside the tensors. */
    public static Map<String, String> metadata(Path file) {
        return TensorFiles.read(file, in -> SafetensorsHeader.read(in).metadata());
    }

    /** Writes a file, or replaces one. Readers see the old file or the whole new one. */
    public static void write(Path file, Map<String, Tensor> tensors) {
        write(file, tensors, Map.of());
    }

    /** Equal tensors and metadata give equal bytes, whatever the order of the maps. */
    public static void write(Path file, Map<String, Tensor> tensors, Map<String, String> metadata) {
        // The widest come first, which aligns them all.
        List<Map.Entry<String, Tensor>> ordered = new ArrayList<>(new TreeMap<>(tensors).entrySet());
        ordered.sort(Comparator.comparingInt(entry -> -entry.getValue().dtype().byteSize()));
        ByteBuffer header = header(ordered, metadata);
        TensorFiles.write(file, out -> {
            while (header.hasRemaining()) {
                out.write(header);
            }
            for (Map.Entry<String, Tensor> entry : ordered) {
                Elements.write(out, entry.getValue().detach());
            }
        });
    }

    private static ByteBuffer header(List<Map.Entry<String, Tensor>> tensors, Map<String, String> metadata) {
        StringJoiner fields = new StringJoiner(",", "{", "}");
        if (!metadata.isEmpty()) {
            StringJoiner strings = new StringJoiner(",", Json.quote(SafetensorsHeader.METADATA) + ":{", "}");
            new TreeMap<>(metadata).forEach((key, value) -> strings.add(Json.quote(key) + ":" + Json.quote(value)));
            fields.add(strings.toString());
        }
        long start = 0;
        for (Map.Entry<String, Tensor> entry : tensors) {
            if (entry.getKey().equals(SafetensorsHeader.METADATA)) {
                throw new IllegalArgumentException("Safetensors.write: the format reserves the name " + entry.getKey());
            }
            Tensor tensor = entry.getValue().requireOpen("Safetensors.write of '" + entry.getKey() + "'");
            long end = start + tensor.size() * tensor.dtype().byteSize();
            fields.add(Json.quote(entry.getKey()) + ":{\"dtype\":\"" + SafetensorsHeader.code(tensor.dtype())
                    + "\",\"shape\":" + Arrays.toString(tensor.shape()) + ",\"data_offsets\":[" + start + "," + end
                    + "]}");
            start = end;
        }
        byte[] text = (fields + " ".repeat(Math.floorMod(-(8 + fields.length()), 64))).getBytes(UTF_8);
        if (text.length > SafetensorsHeader.LONGEST) {
            throw new IllegalArgumentException("Safetensors.write: names and metadata take " + text.length
                    + " bytes, and the format allows " + SafetensorsHeader.LONGEST);
        }
        return ByteBuffer.allocate(8 + text.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(text.length)
                .put(text)
                .flip();
    }
}
