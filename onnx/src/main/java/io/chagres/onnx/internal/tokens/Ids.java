package io.chagres.onnx.internal.tokens;

import java.util.Arrays;

/** A growing list of ids. For one thread. */
final class Ids {
    private int[] values = new int[32];
    private int size;

    void add(int id) {
        if (size == values.length) {
            values = Arrays.copyOf(values, size + (size >> 1));
        }
        values[size++] = id;
    }

    int size() {
        return size;
    }

    void shrinkTo(int newSize) {
        size = newSize;
    }

    int[] toArray() {
        return Arrays.copyOf(values, size);
    }
}
