package io.chagres.ml.internal.train;

import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.data.Numbers;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** One row for {@code fit}, with finite numbers. Its cells are the features, the label, and the weight if there is one. */
record Example(List<Numbers> cells, boolean validation) {
    /**
     * Reads rows whose columns are those cells and then the validation flag.
     *
     * @param features how many of the columns are features
     */
    @SuppressWarnings("serial") // An immutable list is serializable.
    record Reader(StructType schema, List<Cells> columns, int features, Cells flags) implements Serializable {
        Example read(InternalRow row) {
            if (row.isNullAt(columns.size())) {
                throw flags.wrong("has a null, where true or false must be");
            }
            List<Numbers> cells = new ArrayList<>();
            for (int i = 0; i < columns.size(); i++) {
                DataType type = schema.apply(i).dataType();
                cells.add(columns.get(i).readFinite(row.isNullAt(i) ? null : row.get(i, type), type));
            }
            return new Example(cells, row.getBoolean(columns.size()));
        }

        Cells labels() {
            return columns.get(features);
        }

        boolean isWeighted() {
            return columns.size() > features + 1;
        }

        boolean isIntegerFeature(int column) {
            return column < features
                    && Cells.isInteger(Cells.element(schema.apply(column).dataType()));
        }
    }
}
