package io.chagres.ml.internal.predict;

import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.data.Numbers;
import io.chagres.ml.internal.sql.BatchFunction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A network as a function to its output as {@code array<double>}. It takes a cell of numbers, or a struct with one for
 * each input.
 *
 * @param sources name the inputs in messages. The last also stands for any further ones
 */
@SuppressWarnings("serial") // An immutable list is serializable.
public record Inference(String name, Predictor predictor, List<Cells> sources) implements BatchFunction<List<Numbers>> {
    /** Cells of one kind can share a matrix. A cell's type does not depend on its neighbours. */
    private record Kind(int length, boolean beyondDouble) {}

    public Inference(String name, Predictor predictor, Cells argument) {
        this(name, predictor, List.of(argument));
    }

    /** Refuses a type that {@link #read} cannot take. */
    public void requireArgument(DataType type) {
        List<DataType> parts = type instanceof StructType struct && struct.size() > 0
                ? Stream.of(struct.fields()).map(StructField::dataType).toList()
                : List.of(type);
        parts.forEach(sources.getFirst()::requireNumbers);
    }

    @Override
    public DataType resultType() {
        return DataTypes.createArrayType(DataTypes.DoubleType, false);
    }

    @Override
    public List<Numbers> read(Object value, DataType type) {
        if (!(type instanceof StructType struct)) {
            return List.of(sources.getFirst().readFinite(value, type));
        }
        InternalRow row = (InternalRow) value;
        List<Numbers> cells = new ArrayList<>();
        for (int i = 0; i < struct.size(); i++) {
            DataType field = struct.apply(i).dataType();
            cells.add(sources.get(Math.min(i, sources.size() - 1))
                    .readFinite(row.isNullAt(i) ? null : row.get(i, field), field));
        }
        return cells;
    }

    @Override
    public long bytes(List<Numbers> input) {
        return Double.BYTES
                * (input.stream().mapToLong(cell -> cell.values.length).sum() + predictor.outputLength(input, sources));
    }

    @Override
    public List<Object> applyAll(List<List<Numbers>> inputs) {
        Map<List<Kind>, List<Integer>> kinds = new HashMap<>();
        for (int i = 0; i < inputs.size(); i++) {
            List<Kind> kind = inputs.get(i).stream()
                    .map(cell -> new Kind(cell.length(), cell.isBeyondDouble()))
                    .toList();
            kinds.computeIfAbsent(kind, _ -> new ArrayList<>()).add(i);
        }
        List<Object> results = new ArrayList<>(Collections.nCopies(inputs.size(), ""));
        for (List<Integer> rows : kinds.values()) {
            List<double[]> outputs =
                    predictor.predict(rows.stream().map(inputs::get).toList(), sources);
            for (int i = 0; i < rows.size(); i++) {
                results.set(rows.get(i), UnsafeArrayData.fromPrimitiveArray(outputs.get(i)));
            }
        }
        return results;
    }
}
