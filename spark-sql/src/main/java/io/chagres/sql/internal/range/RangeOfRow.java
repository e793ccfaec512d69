package io.chagres.sql.internal.range;

import io.chagres.sql.internal.catalyst.ChagresExpression;
import io.chagres.sql.internal.catalyst.Code;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.sort.RowOrder;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.FalseLiteral$;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** The number of the range that the whole input row falls in. Each task has a copy of its own. */
@SuppressWarnings("unchecked") // Scala's generic bridges are raw.
public final class RangeOfRow extends ChagresExpression {
    private static final long serialVersionUID = 1L;

    private final RowOrder order;
    private final byte[][] bounds;
    private transient @Nullable RangeSearch search;

    public RangeOfRow(RowOrder order, byte[][] bounds) {
        this.order = order;
        this.bounds = bounds;
    }

    /** Called by generated code. */
    public int partition(InternalRow row) {
        if (search == null) {
            search = new RangeSearch(order, bounds);
        }
        return search.partition(row);
    }

    @Override
    public Object eval(InternalRow row) {
        return partition(row);
    }

    @Override
    public ExprCode doGenCode(CodegenContext context, ExprCode result) {
        String code = "int %s = %s.partition(%s);"
                .formatted(result.value(), Code.reference(context, "ranges", this), context.INPUT_ROW());
        return new ExprCode(Code.block(code), FalseLiteral$.MODULE$, result.value());
    }

    @Override
    public DataType dataType() {
        return DataTypes.IntegerType;
    }

    @Override
    public boolean nullable() {
        return false;
    }

    @Override
    public Seq<Expression> children() {
        return Trees.seq(List.of());
    }

    @Override
    public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
        return this;
    }

    @Override
    public List<Object> fields() {
        return List.of(order, bounds);
    }
}
