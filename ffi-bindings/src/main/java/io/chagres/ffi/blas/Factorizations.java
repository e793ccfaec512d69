package io.chagres.ffi.blas;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;

import io.chagres.ffi.generated.lapack.lapack_h;
import java.lang.foreign.MemorySegment;
import java.util.function.LongFunction;

/**
 * LAPACK's factorizations of finite doubles, with every argument checked first. Matrices are packed by column, {@code a}
 * is {@code m} by {@code n} and is overwritten, and {@code k} is the smaller of the two. The result is the routine's
 * info. {@code space} gives work space by the byte. No memory may be confined, since the work is done on another thread.
 */
public final class Factorizations {
    private Factorizations() {}

    /** LU with partial pivoting, and {@code k} pivots. */
    public static int getrf(long m, long n, MemorySegment a, MemorySegment pivots) {
        LapackCall call = new LapackCall("getrf", m, n);
        call.doubles("a", a, m, n);
        call.integers("pivots", pivots, Math.min(m, n));
        return call.run(f -> lapack_h.dgetrf_(f.of(m), f.of(n), a, f.of(m), pivots, f.info()));
    }

    /** Cholesky, in the lower triangle. */
    public static int potrf(long n, MemorySegment a) {
        LapackCall call = new LapackCall("potrf", n, n);
        call.doubles("a", a, n, n);
        return call.run(f -> lapack_h.dpotrf_(f.of("L"), f.of(n), a, f.of(n), f.info(), 1));
    }

    /** QR as reflectors, with {@code k} factors in {@code tau}. */
    public static void geqrf(long m, long n, MemorySegment a, MemorySegment tau, LongFunction<MemorySegment> space) {
        LapackCall call = new LapackCall("geqrf", m, n);
        call.doubles("a", a, m, n);
        call.doubles("tau", tau, Math.min(m, n), 1);
        call.run(
                space, 0, f -> lapack_h.dgeqrf_(f.of(m), f.of(n), a, f.of(m), tau, f.work(), f.workLength(), f.info()));
    }

    /** The first {@code n} columns of Q from so many reflectors. */
    public static void orgqr(
            long m, long n, long reflectors, MemorySegment a, MemorySegment tau, LongFunction<MemorySegment> space) {
        if (n > m || reflectors > n) {
            throw new IllegalArgumentException("orgqr: " + reflectors + " reflectors cannot give " + m + " x " + n);
        }
        LapackCall call = new LapackCall("orgqr", m, n);
        call.doubles("a", a, m, n);
        call.doubles("tau", tau, reflectors, 1);
        call.run(
                space,
                0,
                f -> lapack_h.dorgqr_(
                        f.of(m), f.of(n), f.of(reflectors), a, f.of(m), tau, f.work(), f.workLength(), f.info()));
    }

    /** Which singular vectors to compute. */
    public enum Vectors {
        NONE,
        /** {@code u} is m by k, and {@code vt} k by n. */
        SOME,
        /** Both are square. */
        ALL
    }

    /** The singular value decomposition, with {@code k} values in {@code s}. */
    public static int gesdd(
            Vectors vectors,
            long m,
            long n,
            MemorySegment a,
            MemorySegment s,
            MemorySegment u,
            MemorySegment vt,
            LongFunction<MemorySegment> space) {
        LapackCall call = new LapackCall("gesdd", m, n);
        long k = Math.min(m, n);
        long vtRows = vectors == Vectors.ALL ? n : k;
        call.doubles("a", a, m, n);
        call.doubles("s", s, k, 1);
        if (vectors != Vectors.NONE) {
            call.doubles("u", u, m, vectors == Vectors.ALL ? m : k);
            call.doubles("vt", vt, vtRows, n);
        }
        String job = vectors.name().substring(0, 1);
        return call.run(
                space,
                8 * k,
                f -> lapack_h.dgesdd_(
                        f.of(job),
                        f.of(m),
                        f.of(n),
                        a,
                        f.of(m),
                        s,
                        u,
                        f.of(m),
                        vt,
                        f.of(vtRows),
                        f.work(),
                        f.workLength(),
                        f.integers(),
                        f.info(),
                        1));
    }

    /** The eigenvalues of the symmetric matrix in the lower triangle, and on request its eigenvectors in {@code a}. */
    public static int syevd(
            boolean vectors, long n, MemorySegment a, MemorySegment values, LongFunction<MemorySegment> space) {
        LapackCall call = new LapackCall("syevd", n, n);
        call.doubles("a", a, n, n);
        call.doubles("w", values, n, 1);
        return call.run(
                space,
                0,
                f -> lapack_h.dsyevd_(
                        f.of(vectors ? "V" : "N"),
                        f.of("L"),
                        f.of(n),
                        a,
                        f.of(n),
                        values,
                        f.work(),
                        f.workLength(),
                        f.integers(),
                        f.integersLength(),
                        f.info(),
                        1,
                        1));
    }

    /**
     * Least squares of least norm.
     *
     * @param b {@code sides} columns as long as the larger of m and n, whose first n rows become the solution
     * @param cutoff singular values below this fraction of the largest count as zero
     * @param rank room for one int
     */
    public static int gelsd(
            long m,
            long n,
            long sides,
            MemorySegment a,
            MemorySegment b,
            MemorySegment s,
            double cutoff,
            MemorySegment rank,
            LongFunction<MemorySegment> space) {
        LapackCall call = new LapackCall("gelsd", m, n);
        long rows = Math.max(m, n);
        if ((double) sides * (double) (rows + 256) > Integer.MAX_VALUE / 4.0) {
            throw new IllegalArgumentException(
                    "gelsd: " + sides + " right-hand sides are too many for LAPACK's 32-bit integers");
        }
        call.doubles("a", a, m, n);
        call.doubles("b", b, rows, sides);
        call.doubles("s", s, Math.min(m, n), 1);
        call.integers("rank", rank, 1);
        return call.run(
                space,
                0,
                f -> lapack_h.dgelsd_(
                        f.of(m),
                        f.of(n),
                        f.of(sides),
                        a,
                        f.of(m),
                        b,
                        f.of(rows),
                        s,
                        f.arena().allocateFrom(JAVA_DOUBLE, cutoff),
                        rank,
                        f.work(),
                        f.workLength(),
                        f.integers(),
                        f.info()));
    }
}
