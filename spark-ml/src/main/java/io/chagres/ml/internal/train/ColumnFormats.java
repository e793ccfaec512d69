package io.chagres.ml.internal.train;

import io.chagres.ml.internal.data.Numbers;
import io.chagres.ml.internal.train.RowStore.Block;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * How each column's cells become part of a batch. It follows from the rows of all ranks, so it is the same in every batch.
 *
 * @param types each holds all cells of its column
 * @param sparse whether a column has so few of its values that it stays sparse
 */
record ColumnFormats(List<DType> types, List<Boolean> sparse) {
    /** Every rank must call it, with its own blocks. */
    static ColumnFormats of(List<Block> own, RowPacker packer, ProcessGroup group) throws IOException {
        int columns = packer.widths().size();
        int kinds = StoredCell.TYPES.size();
        // For each column, how many cells have each type, and then how many values they store.
        long[] counts = new long[columns * (kinds + 1)];
        for (Block block : own) {
            for (int row = 0; row < block.header().rows(); row++) {
                StoredCell cell = block.row(row);
                for (int column = 0; column < columns; column++, cell = cell.next()) {
                    counts[column * (kinds + 1) + StoredCell.TYPES.indexOf(cell.type())]++;
                    counts[column * (kinds + 1) + kinds] += cell.count();
                }
            }
        }
        long[] all = group.sum(Tensor.of(counts)).toLongArray();
        long rows = Arrays.stream(all, 0, kinds).sum();
        List<DType> types = new ArrayList<>();
        List<Boolean> sparse = new ArrayList<>();
        for (int column = 0; column < columns; column++) {
            // Integer features are never float32, so that a layer computes with them as it does in prediction.
            int widest = packer.reader().isIntegerFeature(column) ? 1 : 0;
            for (int kind = widest; kind < kinds; kind++) {
                widest = all[column * (kinds + 1) + kind] > 0 ? kind : widest;
            }
            types.add(StoredCell.TYPES.get(widest));
            sparse.add(Numbers.isWorthSparse(
                    all[column * (kinds + 1) + kinds], rows, packer.widths().get(column)));
        }
        return new ColumnFormats(List.copyOf(types), List.copyOf(sparse));
    }
}
