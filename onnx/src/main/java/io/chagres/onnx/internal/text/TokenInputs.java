package io.chagres.onnx.internal.text;

import io.chagres.onnx.internal.runtime.ModelFiles;
import io.chagres.onnx.internal.runtime.Session;
import io.chagres.onnx.internal.runtime.ValueInfo;
import io.chagres.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntBinaryOperator;

/** The inputs through which a model takes tokens and its cache, known by the names that exporters give them. */
final class TokenInputs {
    enum Role {
        IDS,
        MASK,
        TYPES,
        POSITIONS
    }

    private static final Map<String, Role> NAMES = Map.of(
            "input_ids", Role.IDS,
            "attention_mask", Role.MASK,
            "input_mask", Role.MASK,
            "token_type_ids", Role.TYPES,
            "segment_ids", Role.TYPES,
            "position_ids", Role.POSITIONS);

    /** Chooses between the two graphs of a merged decoder: one for the prompt, and one for a token with a cache. */
    private static final String BRANCH = "use_cache_branch";

    private static final String LOGITS_KEPT = "num_logits_to_keep";

    /**
     * One sequence with its padding.
     *
     * @param from the first place that is no padding
     * @param to the place after the last that is none
     */
    @SuppressWarnings("ArrayRecordComponent") // Rows are not compared.
    record Row(int[] ids, int[] types, int from, int to) {}

    final List<KvCache> caches = new ArrayList<>();

    private final Map<Role, ValueInfo> ports = new EnumMap<>(Role.class);
    private final List<ValueInfo> switches = new ArrayList<>();

    /** A model's only input is its ids, whatever its name. */
    TokenInputs(Session session) {
        List<ValueInfo> inputs = session.signature.inputs();
        for (ValueInfo input : inputs) {
            if (KvCache.isInput(input)) {
                caches.add(KvCache.of(session, input));
                continue;
            }
            if (input.name.equals(BRANCH) || input.name.equals(LOGITS_KEPT)) {
                switches.add(input);
                continue;
            }
            Role role = inputs.size() == 1 && input.dtype != null && !input.dtype.isFloating()
                    ? Role.IDS
                    : NAMES.get(input.name);
            if (role == null || (input.rank() >= 0 && input.rank() != 2)) {
                throw ModelFiles.damaged(
                        session.file,
                        "a text cannot fill its input " + input + ". A text model takes"
                                + " input_ids, attention_mask, token_type_ids and position_ids, each as [batch, tokens]");
            }
            ports.put(role, input);
        }
        if (!has(Role.IDS)) {
            throw ModelFiles.damaged(session.file, "it has no input input_ids, so it is no text model");
        }
    }

    boolean has(Role role) {
        return ports.containsKey(role);
    }

    /** The number of rows that the model insists on, or {@link ValueInfo#FREE}. */
    long fixedRows() {
        return Objects.requireNonNull(ports.get(Role.IDS)).size(0);
    }

    /** The number of tokens that the model insists on, or {@link ValueInfo#FREE}. */
    long fixedLength() {
        return Objects.requireNonNull(ports.get(Role.IDS)).size(1);
    }

    /**
     * The inputs for the places from {@code start} to {@code end}. The mask also covers the places before them.
     *
     * @param past the caches of those earlier places, or nothing
     */
    Map<String, Tensor> fill(List<Row> rows, int start, int end, List<Tensor> past) {
        Map<String, Tensor> tensors = tokens(rows, start, end);
        for (int i = 0; i < caches.size(); i++) {
            tensors.put(
                    caches.get(i).input().name, past.isEmpty() ? caches.get(i).empty(rows.size()) : past.get(i));
        }
        for (ValueInfo port : switches) {
            long[] shape = new long[Math.max(0, port.rank())];
            Arrays.fill(shape, 1);
            int value = port.name.equals(BRANCH) && past.isEmpty() ? 0 : 1;
            tensors.put(port.name, Tensor.full(Objects.requireNonNull(port.dtype), value, shape));
        }
        return tensors;
    }

    private Map<String, Tensor> tokens(List<Row> rows, int start, int end) {
        Map<String, Tensor> tensors = new HashMap<>();
        ports.forEach((role, port) -> {
            IntBinaryOperator value = switch (role) {
                case IDS -> (row, at) -> rows.get(row).ids[at];
                case TYPES -> (row, at) -> at < rows.get(row).types.length ? rows.get(row).types[at] : 0;
                case MASK -> (row, at) -> at >= rows.get(row).from && at < rows.get(row).to ? 1 : 0;
                case POSITIONS -> (row, at) -> Math.max(0, at - rows.get(row).from);
            };
            int first = role == Role.MASK ? 0 : start;
            int width = end - first;
            long[] values = new long[rows.size() * width];
            for (int i = 0; i < values.length; i++) {
                values[i] = value.applyAsInt(i / width, first + i % width);
            }
            Tensor tensor = Tensor.of(values, rows.size(), width);
            tensors.put(
                    port.name,
                    tensor.dtype() == port.dtype ? tensor : tensor.astype(Objects.requireNonNull(port.dtype)));
        });
        return tensors;
    }
}
