package io.chagres.onnx.internal.text;

import io.chagres.onnx.internal.runtime.ModelFiles;
import io.chagres.onnx.internal.runtime.Session;
import io.chagres.onnx.internal.runtime.Signature;
import io.chagres.onnx.internal.runtime.ValueInfo;
import io.chagres.tensor.Tensor;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One tensor of a decoder's keys and values: what a step gives as {@code output}, the next takes as {@code input}.
 *
 * @param rowAxis the axis that counts sequences, or -1 if the model takes only one
 * @param tokenAxis the axis that grows
 */
public record KvCache(ValueInfo input, String output, int rowAxis, int tokenAxis) {
    public static boolean isInput(ValueInfo port) {
        return port.name.startsWith("past");
    }

    static KvCache of(Session session, ValueInfo input) {
        List<ValueInfo> outputs = session.signature.outputs();
        String output = Stream.of("^past_key_values", "^past")
                .map(start -> input.name.replaceFirst(start, "present"))
                .filter(name -> !name.equals(input.name) && Signature.indexOf(outputs, name) >= 0)
                .findFirst()
                .orElseThrow(
                        () -> ModelFiles.damaged(session.file, "no output 'present...' answers to its input " + input));
        int[] free = IntStream.range(0, input.rank())
                .filter(axis -> input.size(axis) == ValueInfo.FREE)
                .toArray();
        if (free.length < 1 || free.length > 2) {
            throw ModelFiles.damaged(
                    session.file,
                    "its input " + input + " must have dynamic axes for the batch and the tokens, and no others");
        }
        return new KvCache(input, output, free.length == 2 ? free[0] : -1, free[free.length - 1]);
    }

    /** For the first step. */
    Tensor empty(int rows) {
        long[] shape = IntStream.range(0, input.rank())
                .mapToLong(axis -> axis == rowAxis ? rows : axis == tokenAxis ? 0 : input.size(axis))
                .toArray();
        return Tensor.zeros(Objects.requireNonNull(input.dtype), shape);
    }

    /** A copy with only those sequences. */
    Tensor keep(Tensor all, List<Integer> rows) {
        return Tensor.stack(rows.stream().map(row -> all.select(rowAxis, row)).toList(), rowAxis);
    }
}
