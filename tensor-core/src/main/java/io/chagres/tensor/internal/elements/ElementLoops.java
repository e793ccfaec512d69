package io.chagres.tensor.internal.elements;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.chagres.tensor.DType;
import io.chagres.tensor.internal.loops.HalfFloats;
import java.lang.foreign.MemorySegment;

/**
 * The one table that knows how each type is stored: a loop that reads a run and one that writes it. Floating types meet
 * an array of doubles, the others one of longs. Each loop is a method of its own, compiled for its one type.
 */
final class ElementLoops {
    /** Moves {@code count} elements between memory, from element {@code at} on, and the start of an array. */
    interface Loop<A> {
        void run(MemorySegment memory, long at, long step, A values, int count);
    }

    private ElementLoops() {}

    static Loop<double[]> realReader(DType type) {
        return switch (type) {
            case FLOAT16 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = Float.float16ToFloat(memory.getAtIndex(JAVA_SHORT_UNALIGNED, at + i * step));
                    }
                };
            case BFLOAT16 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = HalfFloats.fromBfloat16(memory.getAtIndex(JAVA_SHORT_UNALIGNED, at + i * step));
                    }
                };
            case FLOAT32 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = memory.getAtIndex(JAVA_FLOAT_UNALIGNED, at + i * step);
                    }
                };
            case FLOAT64 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = memory.getAtIndex(JAVA_DOUBLE_UNALIGNED, at + i * step);
                    }
                };
            default -> throw new AssertionError(type);
        };
    }

    static Loop<double[]> realWriter(DType type) {
        return switch (type) {
            case FLOAT16 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        memory.setAtIndex(JAVA_SHORT_UNALIGNED, at + i * step, HalfFloats.toFloat16(values[i]));
                    }
                };
            case BFLOAT16 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        memory.setAtIndex(JAVA_SHORT_UNALIGNED, at + i * step, HalfFloats.toBfloat16(values[i]));
                    }
                };
            case FLOAT32 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        memory.setAtIndex(JAVA_FLOAT_UNALIGNED, at + i * step, (float) values[i]);
                    }
                };
            case FLOAT64 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        memory.setAtIndex(JAVA_DOUBLE_UNALIGNED, at + i * step, values[i]);
                    }
                };
            default -> throw new AssertionError(type);
        };
    }

    static Loop<long[]> integerReader(DType type) {
        return switch (type) {
            case BOOL ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = memory.get(JAVA_BYTE, at + i * step) != 0 ? 1 : 0;
                    }
                };
            case UINT8 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = Byte.toUnsignedLong(memory.get(JAVA_BYTE, at + i * step));
                    }
                };
            case INT8 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = memory.get(JAVA_BYTE, at + i * step);
                    }
                };
            case INT16 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = memory.getAtIndex(JAVA_SHORT_UNALIGNED, at + i * step);
                    }
                };
            case INT32 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = memory.getAtIndex(JAVA_INT_UNALIGNED, at + i * step);
                    }
                };
            case INT64 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        values[i] = memory.getAtIndex(JAVA_LONG_UNALIGNED, at + i * step);
                    }
                };
            default -> throw new AssertionError(type);
        };
    }

    static Loop<long[]> integerWriter(DType type) {
        return switch (type) {
            case BOOL ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        memory.set(JAVA_BYTE, at + i * step, (byte) (values[i] != 0 ? 1 : 0));
                    }
                };
            case UINT8, INT8 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        memory.set(JAVA_BYTE, at + i * step, (byte) values[i]);
                    }
                };
            case INT16 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        memory.setAtIndex(JAVA_SHORT_UNALIGNED, at + i * step, (short) values[i]);
                    }
                };
            case INT32 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        memory.setAtIndex(JAVA_INT_UNALIGNED, at + i * step, (int) values[i]);
                    }
                };
            case INT64 ->
                (memory, at, step, values, count) -> {
                    for (int i = 0; i < count; i++) {
                        memory.setAtIndex(JAVA_LONG_UNALIGNED, at + i * step, values[i]);
                    }
                };
            default -> throw new AssertionError(type);
        };
    }
}
