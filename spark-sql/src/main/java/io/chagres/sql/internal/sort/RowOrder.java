package io.chagres.sql.internal.sort;

import io.chagres.shuffle.internal.sort.SortKeys;
import io.chagres.sql.internal.catalyst.Infallible;
import io.chagres.sql.internal.catalyst.Trees;
import io.chagres.sql.internal.catalyst.Unsupported;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import scala.collection.immutable.Seq;

/**
 * The order of an {@code ORDER BY}, as words that are read from a row. A position holds the number of a key in its high
 * half, and the part of that key in its low half.
 */
@SuppressWarnings("serial") // Every expression is serializable.
public final class RowOrder implements Serializable {
    private static final long serialVersionUID = 1L;

    private final KeyColumn[] columns;
    /** Bound to the input. Empty if every key is one of its columns. */
    private final Expression[] computed;

    private RowOrder(KeyColumn[] columns, Expression[] computed) {
        this.columns = columns;
        this.computed = computed;
    }

    /** Reads keys that are columns from the row itself. */
    public static RowOrder of(Seq<SortOrder> orders, Seq<Attribute> input) throws Unsupported {
        List<Expression> keys = bind(orders, input);
        for (int i = 1; i < keys.size(); i++) {
            if (!Infallible.test(keys.get(i))) {
                throw new Unsupported("its key " + Unsupported.describe(keys.get(i))
                        + " might fail on a row for which Spark would not compute it");
            }
        }
        return of(
                Trees.list(orders), keys, keys.stream().allMatch(BoundReference.class::isInstance) ? input.size() : -1);
    }

    /** Reads all keys from a row that {@link #newProjection} has made. */
    public static RowOrder ofProjected(Seq<SortOrder> orders, Seq<Attribute> input) throws Unsupported {
        return of(Trees.list(orders), bind(orders, input), -1);
    }

    private static List<Expression> bind(Seq<SortOrder> orders, Seq<Attribute> input) {
        return Trees.bind(Trees.list(orders).stream().map(SortOrder::child).toList(), Trees.list(input));
    }

    private static RowOrder of(List<SortOrder> orders, List<Expression> keys, int inputFields) throws Unsupported {
        if (keys.isEmpty()) {
            throw new Unsupported("it has no key");
        }
        KeyColumn[] columns = new KeyColumn[keys.size()];
        for (int i = 0; i < columns.length; i++) {
            Expression key = orders.get(i).child();
            KeyKind kind = KeyKind.of(key.dataType());
            if (kind == null || !key.deterministic()) {
                throw new Unsupported("its key " + Unsupported.describe(key)
                        + (kind == null ? " has the type " + key.dataType().simpleString() : " is not deterministic"));
            }
            columns[i] = inputFields < 0
                    ? new KeyColumn(kind, i, columns.length, orders.get(i))
                    : new KeyColumn(kind, ((BoundReference) keys.get(i)).ordinal(), inputFields, orders.get(i));
        }
        return new RowOrder(columns, inputFields < 0 ? keys.toArray(Expression[]::new) : new Expression[0]);
    }

    /** Whether the keys are read from a row of their own. */
    boolean isProjected() {
        return computed.length > 0;
    }

    /** Makes that row from an input row. For one thread. */
    public UnsafeProjection newProjection() {
        return Trees.projection(List.of(computed));
    }

    KeyColumn column(long position) {
        return columns[(int) (position >>> 32)];
    }

    /** The row starts at {@code row} in a little-endian buffer. */
    public long word(ByteBuffer bytes, int row, long position) {
        return column(position).word(bytes, row, (int) position);
    }

    /** The position that follows this word, or {@link SortKeys#END}. */
    public long next(long position, long word) {
        int part = column(position).next((int) position, word);
        long column = position >>> 32;
        if (part != KeyColumn.DONE) {
            return column << 32 | part;
        }
        return column + 1 < columns.length ? (column + 1) << 32 : SortKeys.END;
    }

    /** Compares two rows whose words are equal before a position. */
    public int compare(ByteBuffer bytes, int row, ByteBuffer otherBytes, int otherRow, long from) {
        for (long position = from; position != SortKeys.END; ) {
            long word = word(bytes, row, position);
            long other = word(otherBytes, otherRow, position);
            if (word != other) {
                return word < other ? -1 : 1;
            }
            position = next(position, word);
        }
        return 0;
    }
}
