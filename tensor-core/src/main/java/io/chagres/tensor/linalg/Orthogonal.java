package io.chagres.tensor.linalg;

import io.chagres.ffi.blas.Factorizations;
import io.chagres.ffi.blas.Factorizations.Vectors;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.lang.foreign.MemorySegment;

/** QR, the singular value decomposition and symmetric eigenvalues. */
final class Orthogonal {
    private Orthogonal() {}

    static Linalg.Qr qr(Tensor a, boolean complete) {
        Stack stack = new Stack("qr", a, false);
        long inner = complete ? stack.rows : stack.shorter;
        Tensor q = stack.identities(stack.rows, inner);
        Tensor r = stack.result(inner, stack.columns);
        stack.forEach(member -> {
            MemorySegment tau = member.space(stack.shorter * Double.BYTES);
            Factorizations.geqrf(stack.rows, stack.columns, member.lend(member.matrix), tau, member::space);
            Member.triangle(member.matrix, member.of(r), true);
            Tensor basis = Member.byColumn(stack.rows, inner);
            basis.narrow(1, 0, stack.shorter).copyFrom(member.matrix.narrow(1, 0, stack.shorter));
            Factorizations.orgqr(stack.rows, inner, stack.shorter, member.lend(basis), tau, member::space);
            member.of(q).copyFrom(basis);
        });
        return new Linalg.Qr(q, r);
    }

    static Linalg.Svd svd(String operation, Tensor a, Vectors vectors) {
        Stack stack = new Stack(operation, a, false);
        long some = vectors == Vectors.NONE ? 0 : stack.shorter;
        Tensor u = stack.identities(stack.rows, vectors == Vectors.ALL ? stack.rows : some);
        Tensor s = stack.result(stack.shorter);
        Tensor vh = stack.identities(vectors == Vectors.ALL ? stack.columns : some, stack.columns);
        stack.forEach(member -> {
            Tensor left = Member.byColumn(u.size(-2), u.size(-1));
            Tensor values = Tensor.zeros(DType.FLOAT64, stack.shorter);
            Tensor right = Member.byColumn(vh.size(-2), vh.size(-1));
            member.requireConverged(Factorizations.gesdd(
                    vectors,
                    stack.rows,
                    stack.columns,
                    member.lend(member.matrix),
                    member.lend(values),
                    member.lend(left),
                    member.lend(right),
                    member::space));
            member.of(u).copyFrom(left);
            member.of(s).copyFrom(values);
            member.of(vh).copyFrom(right);
        });
        return new Linalg.Svd(u, s, vh);
    }

    static Linalg.Eigh eigh(String operation, Tensor a, boolean withVectors) {
        Stack stack = new Stack(operation, a, true);
        Tensor eigenvalues = stack.result(stack.rows);
        Tensor eigenvectors = stack.result(stack.rows, withVectors ? stack.rows : 0);
        stack.forEach(member -> {
            Tensor values = Tensor.zeros(DType.FLOAT64, stack.rows);
            member.requireConverged(Factorizations.syevd(
                    withVectors, stack.rows, member.lend(member.matrix), member.lend(values), member::space));
            member.of(eigenvalues).copyFrom(values);
            if (withVectors) {
                member.of(eigenvectors).copyFrom(member.matrix);
            }
        });
        return new Linalg.Eigh(eigenvalues, eigenvectors);
    }
}
