package io.chagres.tensor.internal.elements;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.tensor.Tensor;

/** Tensors as text. It never throws, so that a debugger or a log line can show any tensor. */
public final class Printer {
    /** A tensor with more elements shows only the ends of each axis, and never more than this many. */
    private static final int MOST = 1000;

    private static final int EDGE = 3;

    private final Tensor tensor;
    private final StringBuilder text = new StringBuilder();
    private int printed;

    private Printer(Tensor tensor) {
        this.tensor = tensor;
    }

    public static String print(Tensor tensor) {
        String head =
                "Tensor(" + tensor.dtype() + ", " + layoutOf(tensor) + (tensor.requiresGrad() ? ", with grad" : "");
        if (storageOf(tensor).isOpen() && !storageOf(tensor).isReachable()) {
            return head + ", confined to " + storageOf(tensor).scope() + ")";
        }
        try {
            tensor.requireOpen("toString");
            return head
                    + (tensor.ndim() > 1 ? ")\n" : ") ")
                    + (tensor.size() == 0 ? "[]" : new Printer(tensor).values());
        } catch (IllegalStateException closed) {
            return head + ", closed with " + storageOf(tensor).scope() + ")";
        }
    }

    private String values() {
        append(0, layoutOf(tensor).offset);
        return text.toString();
    }

    private void append(int axis, long at) {
        int inner = tensor.ndim() - 1 - axis;
        if (inner < 0) {
            text.append(element(at));
            printed++;
            return;
        }
        String separator = inner == 0 ? ", " : "," + "\n".repeat(Math.min(inner, 2)) + " ".repeat(axis + 1);
        long length = tensor.size(axis);
        text.append('[');
        long index = 0;
        while (index < length) {
            text.append(index == 0 ? "" : separator);
            if (printed >= MOST || (index == EDGE && length > 2 * EDGE && tensor.size() > MOST)) {
                text.append("...");
                index = printed >= MOST ? length : length - EDGE;
            } else {
                append(axis + 1, at + index++ * layoutOf(tensor).strides[axis]);
            }
        }
        text.append(']');
    }

    private String element(long at) {
        Tile value = ElementAccess.read(tensor, tensor.dtype(), at);
        return switch (tensor.dtype()) {
            case BOOL -> Boolean.toString(value.integers()[0] != 0);
            case UINT8, INT8, INT16, INT32, INT64 -> Long.toString(value.integers()[0]);
            case FLOAT16, BFLOAT16, FLOAT32 -> Float.toString((float) value.reals()[0]);
            case FLOAT64 -> Double.toString(value.reals()[0]);
        };
    }
}
