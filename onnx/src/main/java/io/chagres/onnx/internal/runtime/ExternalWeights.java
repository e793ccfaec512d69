package io.chagres.onnx.internal.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the files in which a model keeps weights, by a walk through its protocol buffer that skips all else. */
public final class ExternalWeights {
    private static final int DEEPEST = 200;
    private static final int LONGEST_TEXT = 4096;

    /** The messages of onnx.proto that can hold a tensor. */
    private enum Message {
        MODEL,
        FUNCTION,
        GRAPH,
        NODE,
        ATTRIBUTE,
        SPARSE_TENSOR,
        TENSOR,
        ENTRY;

        /** What the field of that number holds, if it matters. */
        @Nullable
        Message at(long field) {
            return switch (this) {
                case MODEL -> field == 7 ? GRAPH : field == 25 ? FUNCTION : null;
                case FUNCTION -> field == 7 ? NODE : field == 11 ? ATTRIBUTE : null;
                case GRAPH -> field == 1 ? NODE : field == 5 ? TENSOR : field == 15 ? SPARSE_TENSOR : null;
                case NODE -> field == 5 ? ATTRIBUTE : null;
                case ATTRIBUTE ->
                    field == 5 || field == 10
                            ? TENSOR
                            : field == 6 || field == 11 ? GRAPH : field == 22 || field == 23 ? SPARSE_TENSOR : null;
                case SPARSE_TENSOR -> field == 1 || field == 2 ? TENSOR : null;
                case TENSOR -> field == 13 ? ENTRY : null;
                case ENTRY -> null;
            };
        }
    }

    private final Path file;
    private final InputStream in;
    private final Map<String, Long> sizes = new LinkedHashMap<>();
    private long position;
    private boolean hasGraph;

    /** The external data of the tensor that is being read, and the key of the entry that is. */
    private final Map<String, String> entries = new HashMap<>();

    private String key = "";

    private ExternalWeights(Path file, InputStream in) {
        this.file = file;
        this.in = in;
    }

    /** The least size of each file, by its path from the model's folder as the model spells it. */
    public static Map<String, Long> of(Path file) {
        long size = ModelFiles.requireContent(file);
        try (InputStream in = new BufferedInputStream(new FileInputStream(file.toFile()))) {
            ExternalWeights walk = new ExternalWeights(file, in);
            walk.read(Message.MODEL, size, 0);
            if (!walk.hasGraph) {
                throw walk.damaged();
            }
            return walk.sizes;
        } catch (EOFException e) {
            throw ModelFiles.damaged(file, "it is no ONNX model, or it is cut off. Download or export it again");
        } catch (IOException e) {
            throw ModelFiles.unreadable(file, e);
        }
    }

    private EOFException damaged() {
        return new EOFException("at byte " + position);
    }

    private void read(Message message, long end, int depth) throws IOException {
        hasGraph |= message == Message.GRAPH;
        while (position < end) {
            long tag = varint();
            long length = switch ((int) (tag & 7)) {
                case 0 -> {
                    long _ = varint();
                    yield 0;
                }
                case 1 -> Long.BYTES;
                case 2 -> varint();
                case 5 -> Integer.BYTES;
                default -> -1;
            };
            if (tag < 8 || length < 0 || length > end - position || depth > DEEPEST) {
                throw damaged();
            }
            Message inner = (tag & 7) == 2 ? message.at(tag >>> 3) : null;
            if (inner != null) {
                read(inner, position + length, depth + 1);
                continue;
            }
            if (message == Message.ENTRY && length <= LONGEST_TEXT) {
                note(tag >>> 3, new String(in.readNBytes((int) length), UTF_8));
            } else {
                in.skipNBytes(length);
            }
            position += length;
        }
        if (message == Message.TENSOR) {
            endTensor();
        }
    }

    private long varint() throws IOException {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            int next = in.read();
            if (next < 0) {
                break;
            }
            position++;
            value |= (next & 0x7fL) << shift;
            if (next < 0x80) {
                return value;
            }
        }
        throw damaged();
    }

    private void note(long field, String text) {
        if (field == 1) {
            key = text;
        } else if (field == 2) {
            entries.put(key, text);
        }
    }

    private void endTensor() {
        String location = entries.get("location");
        if (location != null) {
            if (location.isEmpty()
                    || location.startsWith("/")
                    || location.indexOf(0) >= 0
                    || List.of(location.split("/", -1)).contains("..")) {
                throw refused("keeps weights in '" + location + "', which is not a file in its own folder");
            }
            sizes.merge(location, number("offset") + number("length"), Math::max);
        }
        entries.clear();
    }

    private long number(String name) {
        String text = entries.getOrDefault(name, "0");
        if (!text.matches("[0-9]{1,18}")) {
            throw refused("gives external weights the " + name + " '" + text + "'");
        }
        return Long.parseLong(text);
    }

    private UncheckedIOException refused(String what) {
        return ModelFiles.damaged(file, "it " + what);
    }
}
