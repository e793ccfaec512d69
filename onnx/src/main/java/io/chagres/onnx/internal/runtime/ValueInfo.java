package io.chagres.onnx.internal.runtime;

import io.chagres.ffi.onnx.OrtCall;
import io.chagres.ffi.onnx.OrtPort;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An input or an output of a model, with its element type as a {@code DType}. */
public final class ValueInfo {
    public static final long FREE = -1;

    public final String name;

    /** Null where no tensor of ours can hold it. */
    public final @Nullable DType dtype;

    private final long @Nullable [] sizes;
    private final String declared;

    ValueInfo(OrtPort port) {
        name = port.name();
        dtype = Arrays.stream(DType.values())
                .filter(type -> type.name().equals(port.type().name()))
                .findAny()
                .orElse(null);
        List<OrtPort.Axis> axes = port.axes();
        sizes = axes == null
                ? null
                : axes.stream().mapToLong(axis -> Math.max(FREE, axis.size())).toArray();
        declared = port.type().name().toLowerCase(Locale.ROOT)
                + (axes == null ? "" : axes.stream().map(ValueInfo::text).collect(Collectors.joining(", ", " [", "]")));
    }

    private static String text(OrtPort.Axis axis) {
        return axis.size() >= 0 ? Long.toString(axis.size()) : axis.name().isEmpty() ? "?" : axis.name();
    }

    /** The number of axes, or -1 if the model does not say. */
    public int rank() {
        return sizes == null ? -1 : sizes.length;
    }

    /** {@link #FREE} unless the model fixes it. */
    public long size(int axis) {
        return sizes == null || axis >= sizes.length ? FREE : sizes[axis];
    }

    /** Axes of one name need not agree, since exporters reuse names. */
    boolean fits(Tensor tensor) {
        if (tensor.dtype() != dtype
                || (sizes == null ? tensor.ndim() > OrtCall.MAX_AXES : tensor.ndim() != sizes.length)) {
            return false;
        }
        for (int axis = 0; sizes != null && axis < sizes.length; axis++) {
            if (sizes[axis] != FREE && sizes[axis] != tensor.size(axis)) {
                return false;
            }
        }
        return true;
    }

    /** Such as {@code int64 [batch, 128]}. */
    public String declared() {
        return declared;
    }

    static String describe(Tensor tensor) {
        return tensor.dtype() + " " + Arrays.toString(tensor.shape());
    }

    public static String list(List<ValueInfo> ports) {
        int most = 8;
        return ports.isEmpty()
                ? "nothing"
                : ports.stream().limit(most).map(ValueInfo::toString).collect(Collectors.joining(", "))
                        + (ports.size() > most ? " and " + (ports.size() - most) + " more" : "");
    }

    @Override
    public String toString() {
        return "'" + name + "' " + declared;
    }
}
