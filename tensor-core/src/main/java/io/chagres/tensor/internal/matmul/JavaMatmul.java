package io.chagres.tensor.internal.matmul;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.elements.Tile;
import java.util.Arrays;

/**
 * Products in plain Java, for integers and wherever there is no OpenBLAS. It works on blocks that are held as one tile
 * for each row, and so takes any types and strides. Integers are exact until they wrap, as in NumPy.
 */
final class JavaMatmul implements MatmulKernel {
    private static final int BLOCK_ROWS = 128;
    private static final int BLOCK_DEPTH = 64;
    private static final int BLOCK_COLUMNS = 256;

    private final Tensor a;
    private final Tensor b;
    private final Tensor product;
    private final Tile aRow;
    private final Tile[] bRows;
    private final Tile[] sums;

    JavaMatmul(Tensor a, Tensor b, Tensor product) {
        this.a = a;
        this.b = b;
        this.product = product;
        this.aRow = new Tile(product.dtype(), Math.min(BLOCK_DEPTH, a.size(-1)));
        this.bRows = block(Math.min(BLOCK_DEPTH, a.size(-1)), product);
        this.sums = block(Math.min(BLOCK_ROWS, a.size(-2)), product);
    }

    private static Tile[] block(long rows, Tensor product) {
        Tile[] tiles = new Tile[(int) rows];
        Arrays.setAll(tiles, _ -> new Tile(product.dtype(), Math.min(BLOCK_COLUMNS, product.size(-1))));
        return tiles;
    }

    @Override
    public void multiply(long aOffset, long bOffset, long productOffset) {
        for (long row = 0; row < a.size(-2); row += BLOCK_ROWS) {
            int rows = (int) Math.min(BLOCK_ROWS, a.size(-2) - row);
            for (long column = 0; column < b.size(-1); column += BLOCK_COLUMNS) {
                int columns = (int) Math.min(BLOCK_COLUMNS, b.size(-1) - column);
                sumBlock(at(a, aOffset, row, 0), at(b, bOffset, 0, column), rows, columns);
                for (int i = 0; i < rows; i++) {
                    sums[i].store(product, at(product, productOffset, row + i, column), step(product), columns);
                }
            }
        }
    }

    private void sumBlock(long aStart, long bStart, int rows, int columns) {
        for (int i = 0; i < rows; i++) {
            sums[i].clear();
        }
        for (long done = 0; done < a.size(-1); done += BLOCK_DEPTH) {
            int depth = (int) Math.min(BLOCK_DEPTH, a.size(-1) - done);
            for (int k = 0; k < depth; k++) {
                bRows[k].load(b, at(b, bStart, done + k, 0), step(b), columns);
            }
            for (int i = 0; i < rows; i++) {
                aRow.load(a, at(a, aStart, i, done), step(a), depth);
                addRow(sums[i], depth, columns);
            }
        }
    }

    private void addRow(Tile sum, int depth, int columns) {
        for (int k = 0; k < depth; k++) {
            if (sum.isReal()) {
                addScaled(sum.reals(), aRow.reals()[k], bRows[k].reals(), columns);
            } else {
                addScaled(sum.integers(), aRow.integers()[k], bRows[k].integers(), columns);
            }
        }
    }

    private static void addScaled(double[] sum, double factor, double[] row, int count) {
        for (int j = 0; j < count; j++) {
            sum[j] += factor * row[j];
        }
    }

    private static void addScaled(long[] sum, long factor, long[] row, int count) {
        for (int j = 0; j < count; j++) {
            sum[j] += factor * row[j];
        }
    }

    private static long at(Tensor matrix, long offset, long row, long column) {
        return offset + row * layoutOf(matrix).strides[matrix.ndim() - 2] + column * step(matrix);
    }

    private static long step(Tensor matrix) {
        return layoutOf(matrix).strides[matrix.ndim() - 1];
    }
}
