package io.chagres.tensor.internal.loops;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;

/** The primitive type in which Java holds elements, with the copies between native memory and its arrays. */
@SuppressWarnings("RedundantCast") // The casts tell the JIT the type of array, which removes most of a copy's checks.
public enum ArrayType {
    BYTE(1, byte.class) {
        @Override
        void copyIn(MemorySegment from, long at, Object array, int count) {
            MemorySegment.copy(from, JAVA_BYTE, at, (byte[]) array, 0, count);
        }

        @Override
        void copyOut(MemorySegment to, long at, Object array, int count) {
            MemorySegment.copy((byte[]) array, 0, to, JAVA_BYTE, at, count);
        }
    },
    SHORT(2, short.class) {
        @Override
        void copyIn(MemorySegment from, long at, Object array, int count) {
            MemorySegment.copy(from, JAVA_SHORT_UNALIGNED, at, (short[]) array, 0, count);
        }

        @Override
        void copyOut(MemorySegment to, long at, Object array, int count) {
            MemorySegment.copy((short[]) array, 0, to, JAVA_SHORT_UNALIGNED, at, count);
        }
    },
    INT(4, int.class) {
        @Override
        void copyIn(MemorySegment from, long at, Object array, int count) {
            MemorySegment.copy(from, JAVA_INT_UNALIGNED, at, (int[]) array, 0, count);
        }

        @Override
        void copyOut(MemorySegment to, long at, Object array, int count) {
            MemorySegment.copy((int[]) array, 0, to, JAVA_INT_UNALIGNED, at, count);
        }
    },
    LONG(8, long.class) {
        @Override
        void copyIn(MemorySegment from, long at, Object array, int count) {
            MemorySegment.copy(from, JAVA_LONG_UNALIGNED, at, (long[]) array, 0, count);
        }

        @Override
        void copyOut(MemorySegment to, long at, Object array, int count) {
            MemorySegment.copy((long[]) array, 0, to, JAVA_LONG_UNALIGNED, at, count);
        }
    },
    FLOAT(4, float.class) {
        @Override
        void copyIn(MemorySegment from, long at, Object array, int count) {
            MemorySegment.copy(from, JAVA_FLOAT_UNALIGNED, at, (float[]) array, 0, count);
        }

        @Override
        void copyOut(MemorySegment to, long at, Object array, int count) {
            MemorySegment.copy((float[]) array, 0, to, JAVA_FLOAT_UNALIGNED, at, count);
        }
    },
    DOUBLE(8, double.class) {
        @Override
        void copyIn(MemorySegment from, long at, Object array, int count) {
            MemorySegment.copy(from, JAVA_DOUBLE_UNALIGNED, at, (double[]) array, 0, count);
        }

        @Override
        void copyOut(MemorySegment to, long at, Object array, int count) {
            MemorySegment.copy((double[]) array, 0, to, JAVA_DOUBLE_UNALIGNED, at, count);
        }
    };

    /**
     * The copies are called through handles that are not constants, so that the JIT compiles each once. It would otherwise
     * inline them into every caller, and again for each new type, while the loops wait for their turn to be compiled.
     */
    private static final MethodHandle[] COPIES = {handle("copyIn"), handle("copyOut")};

    final int width;

    private final Class<?> type;

    ArrayType(int width, Class<?> type) {
        this.width = width;
        this.type = type;
    }

    private static MethodHandle handle(String name) {
        try {
            return MethodHandles.lookup()
                    .findVirtual(
                            ArrayType.class,
                            name,
                            MethodType.methodType(
                                    void.class, MemorySegment.class, long.class, Object.class, int.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }

    abstract void copyIn(MemorySegment from, long at, Object array, int count);

    abstract void copyOut(MemorySegment to, long at, Object array, int count);

    public Object newArray(int length) {
        return Array.newInstance(type, length);
    }

    /** Fills the start of an array from that byte on. */
    public void load(MemorySegment from, long at, Object array, int count) {
        copy(COPIES[0], from, at, array, count);
    }

    public void store(Object array, MemorySegment to, long at, int count) {
        copy(COPIES[1], to, at, array, count);
    }

    private void copy(MethodHandle way, MemorySegment memory, long at, Object array, int count) {
        try {
            way.invokeExact(this, memory, at, array, count);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }
}
