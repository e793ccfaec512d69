package io.chagres.shuffle.internal.record;

import io.chagres.shuffle.internal.spark.Scala;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The few calls that the shuffle makes on tensors. They are found by reflection, because tensors come in the job's own
 * jars and need JDK 25, and this code runs without either. Any thread may call.
 */
final class TensorApi {
    static final String TENSOR = "io.chagres.tensor.Tensor";

    /** The most of a tensor's memory that one buffer shows. */
    private static final long LARGEST_BUFFER = 1 << 30;

    private final Class<?> tensor;
    private final Object[] dtypes;
    private final Method dtype;
    private final Method shape;
    private final Method size;
    private final Method detach;
    private final Method isContiguous;
    private final Method contiguous;
    private final Method segment;
    private final Method empty;
    private final Method openScope;
    private final Method automaticScope;
    private final Method enter;
    private final Method byteSize;
    private final Method asSlice;
    private final Method asByteBuffer;

    /** Takes a tensor's memory, a buffer at a time. */
    interface Visitor {
        void visit(ByteBuffer bytes) throws IOException;
    }

    TensorApi(ClassLoader loader) {
        try {
            tensor = Class.forName(TENSOR, true, loader);
            dtype = tensor.getMethod("dtype");
            dtypes = dtype.getReturnType().getEnumConstants();
            shape = tensor.getMethod("shape");
            size = tensor.getMethod("size");
            detach = tensor.getMethod("detach");
            isContiguous = tensor.getMethod("isContiguous");
            contiguous = tensor.getMethod("contiguous");
            segment = tensor.getMethod("segment");
            empty = tensor.getMethod("empty", dtype.getReturnType(), long[].class);
            Class<?> scope = Class.forName("io.chagres.memory.Scope", true, tensor.getClassLoader());
            openScope = scope.getMethod("open");
            automaticScope = scope.getMethod("automatic");
            enter = scope.getMethod("enter");
            byteSize = segment.getReturnType().getMethod("byteSize");
            asSlice = segment.getReturnType().getMethod("asSlice", long.class, long.class);
            asByteBuffer = segment.getReturnType().getMethod("asByteBuffer");
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(
                    "Chagres cannot shuffle tensors: " + e + ". Give all executors the same jars.", e);
        }
    }

    boolean isTensor(@Nullable Object value) {
        return tensor.isInstance(value);
    }

    /** A number for its element type. */
    int dtype(Object value) {
        return Arrays.asList(dtypes).indexOf(call(dtype, value));
    }

    long[] shape(Object value) {
        return (long[]) call(shape, value);
    }

    long size(Object value) {
        return (Long) call(size, value);
    }

    boolean isContiguous(Object value) {
        return (Boolean) call(isContiguous, value);
    }

    /** A new tensor of the automatic scope, as deserialization makes it. */
    Object create(int type, long[] sizes) {
        try (Open entry = new Open(call(enter, call(automaticScope, null)))) {
            return call(empty, null, dtypes[type], sizes);
        }
    }

    /** Shows the elements in C order: the tensor's own memory if it is contiguous, and otherwise a temporary copy. */
    void visit(Object value, Visitor visitor) throws IOException {
        if (isContiguous(value)) {
            visitMemory(call(segment, value), visitor);
            return;
        }
        try (Open temporary = new Open(call(openScope, null))) {
            visitMemory(call(segment, call(contiguous, call(detach, value))), visitor);
        }
    }

    private void visitMemory(Object memory, Visitor visitor) throws IOException {
        long bytes = (Long) call(byteSize, memory);
        for (long at = 0; at < bytes; at += LARGEST_BUFFER) {
            Object slice = call(asSlice, memory, at, Math.min(bytes - at, LARGEST_BUFFER));
            visitor.visit((ByteBuffer) call(asByteBuffer, slice));
        }
    }

    private static Object call(Method method, @Nullable Object target, Object... arguments) {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw Scala.undeclared(Objects.requireNonNull(e.getCause()));
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(method + " is public", e);
        }
    }

    /** A {@code Scope} or a {@code Scope.Entry}. Closing it throws no checked exception. */
    private record Open(Object resource) implements AutoCloseable {
        @Override
        public void close() {
            try {
                ((AutoCloseable) resource).close();
            } catch (Exception e) {
                throw Scala.undeclared(e);
            }
        }
    }
}
