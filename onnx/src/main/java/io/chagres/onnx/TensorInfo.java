package io.chagres.onnx;

import io.chagres.onnx.internal.runtime.ValueInfo;
import io.chagres.tensor.DType;
import java.util.Optional;
import java.util.stream.IntStream;

/** An input or an output, as a model declares it. */
public final class TensorInfo {
    private final ValueInfo port;

    TensorInfo(ValueInfo port) {
        this.port = port;
    }

    /** Its key in the maps of a run. */
    public String name() {
        return port.name;
    }

    /** Empty for an output that no tensor can hold, such as strings or a sequence. */
    public Optional<DType> dtype() {
        return Optional.ofNullable(port.dtype);
    }

    /** The size of each axis, with -1 for a dynamic one. Empty if the model leaves even their number open. */
    public Optional<long[]> shape() {
        return port.rank() < 0
                ? Optional.empty()
                : Optional.of(
                        IntStream.range(0, port.rank()).mapToLong(port::size).toArray());
    }

    /** Such as {@code 'input_ids' int64 [batch, sequence]}. */
    @Override
    public String toString() {
        return port.toString();
    }
}
