package io.chagres.sql.internal.catalyst;

import io.chagres.spark.internal.ScalaCaseClass;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.jspecify.annotations.Nullable;

/** The base of our Catalyst expressions, which compare by their fields as Spark's do. */
@SuppressWarnings("unchecked") // Scala's generic bridges are raw.
public abstract class ChagresExpression extends Expression implements ScalaCaseClass, Serializable {
    private static final long serialVersionUID = 1L;

    /** Spark would look for the names of the fields in Scala's signature of the class. */
    @Override
    @SuppressWarnings("rawtypes") // The type of its values differs between the lines.
    public final scala.collection.immutable.List jsonFields() {
        return Literal$.MODULE$.apply((Object) toString()).jsonFields();
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof ChagresExpression that && canEqual(that) && fields().equals(that.fields());
    }

    @Override
    public final int hashCode() {
        return fields().hashCode();
    }
}
