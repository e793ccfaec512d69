package io.chagres.sql.internal.catalyst;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.jspecify.annotations.Nullable;

/** An expression of ours, with what Scala would generate for a case class. */
@SuppressWarnings("unchecked") // Scala's generic bridges are raw.
public abstract class Computed extends Expression implements Serializable {
    private static final long serialVersionUID = 1L;

    /** The arguments of the constructor, in order. */
    protected abstract List<Object> fields();

    @Override
    public final int productArity() {
        return fields().size();
    }

    @Override
    public final Object productElement(int index) {
        return fields().get(index);
    }

    @Override
    public final String productPrefix() {
        return getClass().getSimpleName();
    }

    /** Spark would look for the names of the fields in Scala's signature of the class. */
    @Override
    @SuppressWarnings("rawtypes") // The type of its values differs between the lines.
    public final scala.collection.immutable.List jsonFields() {
        return Literal$.MODULE$.apply((Object) toString()).jsonFields();
    }

    @Override
    public final boolean canEqual(Object other) {
        return getClass().isInstance(other);
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof Computed that && canEqual(that) && fields().equals(that.fields());
    }

    @Override
    public final int hashCode() {
        return fields().hashCode();
    }
}
