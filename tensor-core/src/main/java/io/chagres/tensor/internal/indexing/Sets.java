package io.chagres.tensor.internal.indexing;

import static io.chagres.tensor.internal.core.TensorInternals.detached;
import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.UniqueAll;
import io.chagres.tensor.UniqueCounts;
import io.chagres.tensor.UniqueInverse;
import io.chagres.tensor.internal.core.Composite;
import io.chagres.tensor.internal.core.Node;
import java.util.List;

/** The distinct values of a tensor, and membership. As in comparisons, both zeros are equal and no NaN equals another. */
public final class Sets {
    private Sets() {}

    public static Tensor uniqueValues(Tensor x) {
        return Composite.of("uniqueValues", List.of(Node.refuse("uniqueValues", x)), () -> {
            Tensor sorted = x.reshape(x.size()).sort(0);
            return sorted.extract(startsOfRuns(sorted));
        });
    }

    public static UniqueCounts uniqueCounts(Tensor x) {
        return Composite.of("uniqueCounts", List.of(Node.refuse("uniqueCounts", x)), () -> {
            Tensor sorted = x.reshape(x.size()).sort(0);
            Tensor starts = Searching.flatNonzero("uniqueCounts", startsOfRuns(sorted));
            return new UniqueCounts(sorted.take(starts, 0), lengths(starts, x.size()));
        });
    }

    public static UniqueInverse uniqueInverse(Tensor x) {
        return Composite.of("uniqueInverse", List.of(x), () -> {
            UniqueAll all = uniqueAll("uniqueInverse", x);
            return new UniqueInverse(all.values(), all.inverseIndices());
        });
    }

    public static UniqueAll uniqueAll(String operation, Tensor x) {
        return Composite.of(operation, List.of(Node.refuse(operation, x)), () -> {
            Tensor flat = x.reshape(x.size());
            Tensor order = flat.argsort(0);
            Tensor sorted = flat.take(order, 0);
            Tensor isStart = startsOfRuns(sorted);
            Tensor starts = Searching.flatNonzero(operation, isStart);
            Tensor inverse = Tensor.zeros(DType.INT64, x.size());
            inverse.scatter(order, isStart.cumulativeSum(0).subtract(1), 0);
            return new UniqueAll(
                    sorted.take(starts, 0),
                    order.take(starts, 0),
                    inverse.reshape(layoutOf(x).shape),
                    lengths(starts, x.size()));
        });
    }

    private static Tensor startsOfRuns(Tensor sorted) {
        Tensor isStart = Tensor.ones(DType.BOOL, sorted.size());
        long later = Math.max(sorted.size() - 1, 0);
        long second = sorted.size() - later;
        sorted.narrow(0, second, later)
                .lazy()
                .notEqual(sorted.narrow(0, 0, later))
                .into(isStart.narrow(0, second, later));
        return isStart;
    }

    private static Tensor lengths(Tensor starts, long end) {
        return starts.pad(new long[] {0, 1}, end).diff(0);
    }

    public static Tensor isin(Tensor x, Tensor members) {
        return Composite.of("isin", List.of(detached(x), detached(members)), () -> {
            if (members.size() == 0) {
                return Tensor.zeros(DType.BOOL, layoutOf(x).shape);
            }
            Tensor sorted = detached(members).reshape(-1).sort(0);
            return sorted.take(sorted.searchsorted(x).minimum(sorted.size() - 1), 0)
                    .equal(detached(x));
        });
    }
}
