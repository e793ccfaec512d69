package io.chagres.ffi.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * An array of C structs on the path of every post and poll. A segment in a field checks its bounds, its lifetime and its
 * thread at each access, which was a third of a post's time. This checks only the index,
 * and lives as long as it is reachable. Fields are offsets from the generated layouts.
 */
final class Structs {
    private static final MemorySegment EVERYTHING = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private final MemorySegment memory;
    private final long base;
    private final int count;
    private final long bytesEach;

    Structs(int count, long bytesEach) {
        this.memory = Arena.ofAuto().allocate(count * bytesEach, 64);
        this.base = memory.address();
        this.count = count;
        this.bytesEach = bytesEach;
    }

    /** For C, while the caller keeps this reachable. It is not checked: an empty list may start at the end. */
    long address(int index) {
        return base + index * bytesEach;
    }

    /** The index of a struct's address, or -1. */
    int indexOf(long address) {
        return address < base || address >= address(count) ? -1 : (int) ((address - base) / bytesEach);
    }

    void setLong(int index, long field, long value) {
        try {
            EVERYTHING.set(JAVA_LONG_UNALIGNED, checked(index) + field, value);
        } finally {
            Reference.reachabilityFence(memory);
        }
    }

    void setInt(int index, long field, int value) {
        try {
            EVERYTHING.set(JAVA_INT_UNALIGNED, checked(index) + field, value);
        } finally {
            Reference.reachabilityFence(memory);
        }
    }

    long getLong(int index, long field) {
        try {
            return EVERYTHING.get(JAVA_LONG_UNALIGNED, checked(index) + field);
        } finally {
            Reference.reachabilityFence(memory);
        }
    }

    int getInt(int index, long field) {
        try {
            return EVERYTHING.get(JAVA_INT_UNALIGNED, checked(index) + field);
        } finally {
            Reference.reachabilityFence(memory);
        }
    }

    private long checked(int index) {
        return address(Objects.checkIndex(index, count));
    }
}
