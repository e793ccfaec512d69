package io.chagres.tensor.internal.matmul;

import io.chagres.ffi.blas.BlasLibrary;
import io.chagres.ffi.blas.Cblas;
import io.chagres.ffi.blas.Matrix;
import io.chagres.ffi.blas.Precision;
import java.util.Set;

/** OpenBLAS's kernels for AVX-512 multiply small matrices without first copying them. Using this class loads OpenBLAS. */
public final class SmallGemm {
    private static final long MOST_TERMS = 1_000_000;

    private SmallGemm() {}

    private static final class Kernels {
        static final boolean EXIST =
                Set.of("SkylakeX", "Cooperlake", "SapphireRapids").contains(BlasLibrary.kernel());
    }

    /** The side of a product along which it is cut into pieces. */
    public enum Side {
        ROWS,
        DEPTH,
        COLUMNS;

        public static Side longest(long rows, long depth, long columns) {
            return depth >= Math.max(rows, columns) ? DEPTH : rows > columns ? ROWS : COLUMNS;
        }
    }

    /** A product {@code out = a b}, cut along one side into pieces that are at most {@code piece} long. */
    public record Pieces(Precision precision, Matrix a, Matrix b, Matrix out, Side side, long piece) {
        /** Sets a range of the side to its product, or adds that to it, on the calling thread. */
        public void multiply(long from, long to, boolean add) {
            for (long first = from; first < to; first += piece) {
                long count = Math.min(piece, to - first);
                switch (side) {
                    case ROWS ->
                        Cblas.multiplyOnCaller(precision, 1, a.rows(first, count), b, add, out.rows(first, count));
                    case COLUMNS ->
                        Cblas.multiplyOnCaller(
                                precision, 1, a, b.columns(first, count), add, out.columns(first, count));
                    case DEPTH ->
                        Cblas.multiplyOnCaller(
                                precision, 1, a.columns(first, count), b.rows(first, count), add || first > from, out);
                }
            }
        }
    }

    /** How long a side of such a product may be, given the product of its other two. It is 0 where there are none. */
    public static long longestSide(double otherSides) {
        return BlasLibrary.isLoaded() && Kernels.EXIST ? (long) (MOST_TERMS / otherSides) & -64 : 0;
    }
}
