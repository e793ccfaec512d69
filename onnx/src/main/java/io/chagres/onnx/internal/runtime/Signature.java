package io.chagres.onnx.internal.runtime;

import io.chagres.tensor.Tensor;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What a model takes and gives, and the errors for a call that does not fit that. */
public record Signature(List<ValueInfo> inputs, List<ValueInfo> outputs) {
    /** The tensors in the model's order. */
    Tensor[] arrange(Map<String, Tensor> given) {
        Tensor[] tensors = new Tensor[inputs.size()];
        for (int i = 0; i < tensors.length; i++) {
            ValueInfo port = inputs.get(i);
            Tensor tensor = given.get(port.name);
            if (tensor == null) {
                throw new IllegalArgumentException(
                        "run: the input " + port + " is missing. The call has " + describe(given) + ".");
            }
            if (!port.fits(tensor)) {
                throw new IllegalArgumentException("run: the input '" + port.name + "' must be " + port.declared()
                        + ", but is " + ValueInfo.describe(tensor)
                        + (tensor.dtype() == port.dtype ? "." : ". Convert it with astype."));
            }
            tensors[i] = tensor.requireOpen("run");
        }
        if (given.size() != tensors.length) {
            List<String> unknown = given.keySet().stream()
                    .filter(name -> indexOf(inputs, name) < 0)
                    .toList();
            throw new IllegalArgumentException("run: the model has no input '" + unknown.getFirst() + "'. It takes "
                    + ValueInfo.list(inputs) + ".");
        }
        return tensors;
    }

    /** The indexes of the outputs of those names, or of all if there are no names. */
    public int[] select(List<String> names) {
        int[] indexes = names.isEmpty()
                ? IntStream.range(0, outputs.size()).toArray()
                : names.stream().distinct().mapToInt(this::output).toArray();
        for (int index : indexes) {
            if (outputs.get(index).dtype == null) {
                throw new IllegalArgumentException("run: no tensor can hold the output " + outputs.get(index)
                        + ". Ask for the others with RunOptions.withOutputs.");
            }
        }
        return indexes;
    }

    private int output(String name) {
        int index = indexOf(outputs, name);
        if (index < 0) {
            throw new IllegalArgumentException(
                    "run: the model has no output '" + name + "'. It gives " + ValueInfo.list(outputs) + ".");
        }
        return index;
    }

    public static int indexOf(List<ValueInfo> ports, String name) {
        for (int i = 0; i < ports.size(); i++) {
            if (ports.get(i).name.equals(name)) {
                return i;
            }
        }
        return -1;
    }

    /** For a run that failed inside the model. */
    String compare(Tensor[] given) {
        return given.length == 0
                ? "no inputs"
                : IntStream.range(0, Math.min(given.length, 6))
                        .mapToObj(i -> "'" + inputs.get(i).name + "' " + ValueInfo.describe(given[i]) + " (declared as "
                                + inputs.get(i).declared() + ")")
                        .collect(Collectors.joining(", "));
    }

    private static String describe(Map<String, Tensor> given) {
        return given.isEmpty()
                ? "no inputs"
                : given.entrySet().stream()
                        .map(one -> "'" + one.getKey() + "' "
                                + (one.getValue() == null ? "null" : ValueInfo.describe(one.getValue())))
                        .sorted()
                        .collect(Collectors.joining(", "));
    }
}
