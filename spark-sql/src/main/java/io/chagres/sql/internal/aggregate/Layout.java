package io.chagres.sql.internal.aggregate;

import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.decimal.WideDecimals;
import io.chagres.sql.internal.group.GroupLayout;
import io.chagres.sql.internal.group.Merger;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.MutableProjection;
import org.apache.spark.sql.catalyst.expressions.MutableProjection$;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.aggregate.NoOp$;
import org.apache.spark.sql.catalyst.expressions.codegen.GenerateUnsafeRowJoiner$;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowJoiner;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * An aggregation's keys and buffers, for its tasks.
 *
 * @param merges the merged value of each field of the buffer, bound to two buffers
 * @param wideSums null if a buffer cannot be updated in place
 */
@SuppressWarnings({"serial", "ArrayRecordComponent"}) // Every expression is serializable.
public record Layout(
        StructType key,
        StructType buffer,
        byte[] emptyBuffer,
        List<Expression> merges,
        @Nullable List<WideSum> wideSums,
        int smallTableBytes,
        boolean mayRepeatKeys)
        implements GroupLayout, Serializable {
    /** A field of the buffer. */
    record WideSum(int ordinal, int precision, int scale) implements Serializable {}

    @Override
    public int keyFields() {
        return key.size();
    }

    @Override
    public int bufferFields() {
        return buffer.size();
    }

    /** Called by generated code. */
    public UnsafeRow newBuffer() {
        UnsafeRow row = new UnsafeRow(buffer.size());
        row.pointTo(emptyBuffer.clone(), emptyBuffer.length);
        return row;
    }

    /** Makes one row of a key and a buffer. */
    public UnsafeRowJoiner newJoiner() {
        return GenerateUnsafeRowJoiner$.MODULE$.create(key, buffer);
    }

    @Override
    public Merger newMerger() {
        JoinedRow both = new JoinedRow();
        if (merges.isEmpty()) {
            return (earlier, later) -> earlier;
        }
        if (wideSums == null) {
            UnsafeProjection anew = Trees.projection(merges);
            return (earlier, later) -> anew.apply(both.apply(earlier, later));
        }
        List<Expression> others = new ArrayList<>(merges);
        WideSum[] sums = wideSums.toArray(WideSum[]::new);
        wideSums.forEach(sum -> others.set(sum.ordinal, NoOp$.MODULE$));
        MutableProjection inPlace = MutableProjection$.MODULE$.create(Trees.<Expression>seq(others));
        return (earlier, later) -> {
            inPlace.target(earlier).apply(both.apply(earlier, later));
            for (WideSum sum : sums) {
                WideDecimals.merge(earlier, sum.ordinal, sum.precision, sum.scale, later, sum.ordinal);
            }
            return earlier;
        };
    }
}
