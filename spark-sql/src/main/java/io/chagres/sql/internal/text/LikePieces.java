package io.chagres.sql.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.sql.internal.catalyst.ChagresExpression;
import io.chagres.sql.internal.catalyst.Code;
import io.chagres.sql.internal.catalyst.Trees;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * {@code LIKE} with a pattern whose only wildcard is {@code %}, as searches for its pieces. Spark does that for one piece,
 * but with more it decodes each value and runs a regular expression.
 */
@SuppressWarnings({"serial", "unchecked"}) // Every expression is serializable, and Scala's generic bridges are raw.
public final class LikePieces extends ChagresExpression {
    private static final long serialVersionUID = 1L;

    private final Expression text;
    private final String pattern;
    /** What lies before, between and after the wildcards. The first and the last may be empty. */
    private final byte[][] pieces;

    public LikePieces(Expression text, String pattern) {
        this.text = text;
        this.pattern = pattern;
        this.pieces = Stream.of(pattern.split("%+", -1))
                .map(piece -> piece.getBytes(UTF_8))
                .toArray(byte[][]::new);
    }

    /** Replaces each such {@code LIKE} in an expression. */
    public static Expression rewrite(Expression expression) {
        if (expression instanceof Like like
                && like.left().dataType().equals(DataTypes.StringType)
                && like.right().dataType().equals(DataTypes.StringType)
                && like.right() instanceof Literal literal
                && literal.value() instanceof UTF8String pattern
                && hasOnlyPercents(pattern.toString(), like.escapeChar())) {
            return new LikePieces(rewrite(like.left()), pattern.toString());
        }
        return Trees.mapChildren(expression, LikePieces::rewrite);
    }

    /** Spark decodes invalid bytes as the replacement character, which a search of the bytes would not find. */
    private static boolean hasOnlyPercents(String pattern, char escape) {
        return pattern.contains("%")
                && pattern.chars()
                        .noneMatch(c -> c == '_' || c == escape || c == '\uFFFD' || Character.isSurrogate((char) c));
    }

    /** Called by generated code. */
    public boolean matches(UTF8String value) {
        byte[] bytes = value.getBytes();
        byte[] first = pieces[0];
        byte[] last = pieces[pieces.length - 1];
        int end = bytes.length - last.length;
        if (end < first.length || !isAt(bytes, 0, first) || !isAt(bytes, end, last)) {
            return false;
        }
        int at = first.length;
        for (int i = 1; i < pieces.length - 1 && at >= 0; i++) {
            at = after(bytes, at, end, pieces[i]);
        }
        return at >= 0;
    }

    /** The offset after the first place in a range that has the piece, or -1. */
    private static int after(byte[] bytes, int from, int to, byte[] piece) {
        int last = piece.length - 1;
        for (int at = from; at < to - last; at++) {
            if (((bytes[at] ^ piece[0]) | (bytes[at + last] ^ piece[last])) == 0 && isAt(bytes, at, piece)) {
                return at + piece.length;
            }
        }
        return -1;
    }

    private static boolean isAt(byte[] bytes, int at, byte[] piece) {
        return Arrays.equals(bytes, at, at + piece.length, piece, 0, piece.length);
    }

    @Override
    public @Nullable Object eval(InternalRow row) {
        return text.eval(row) instanceof UTF8String value ? matches(value) : null;
    }

    @Override
    public ExprCode doGenCode(CodegenContext context, ExprCode result) {
        ExprCode value = text.genCode(context);
        String code = "%s\nboolean %s = %s;\nboolean %s = !%2$s && %s.matches(%s);"
                .formatted(
                        value.code(),
                        result.isNull(),
                        value.isNull(),
                        result.value(),
                        Code.reference(context, "like", this),
                        value.value());
        return new ExprCode(Code.block(code), result.isNull(), result.value());
    }

    @Override
    public DataType dataType() {
        return DataTypes.BooleanType;
    }

    @Override
    public boolean nullable() {
        return text.nullable();
    }

    @Override
    public Seq<Expression> children() {
        return Trees.seq(List.of(text));
    }

    @Override
    public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
        return new LikePieces(children.apply(0), pattern);
    }

    @Override
    public List<Object> fields() {
        return List.of(text, pattern);
    }

    @Override
    public String toString() {
        return "chagres_like(" + text + ", " + pattern + ")";
    }

    @Override
    public String sql() {
        return text.sql() + " LIKE " + Literal$.MODULE$.apply((Object) pattern).sql();
    }
}
