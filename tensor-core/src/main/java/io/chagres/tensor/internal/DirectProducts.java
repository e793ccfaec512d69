package io.chagres.tensor.internal;

import io.chagres.ffi.blas.BlasLibrary;
import java.util.Set;

/** OpenBLAS's kernels for AVX-512 multiply small matrices without first copying them. Using this class loads OpenBLAS. */
public final class DirectProducts {
    private static final long MOST_TERMS = 1_000_000;

    private DirectProducts() {}

    private static final class Kernels {
        static final boolean EXIST =
                Set.of("SkylakeX", "Cooperlake", "SapphireRapids").contains(BlasLibrary.kernel());
    }

    /** How long a side of such a product may be, given the product of its other two. It is 0 where there are none. */
    public static long longestSide(double otherSides) {
        return BlasLibrary.isLoaded() && Kernels.EXIST ? (long) (MOST_TERMS / otherSides) & -64 : 0;
    }
}
