package io.chagres.spark.internal;

import java.util.List;
import scala.Product;

/** The methods that Scala generates for a case class, which Catalyst needs of every node. They link on Scala 2.12 and 2.13. */
public interface ScalaCaseClass extends Product {
    /** The arguments of the constructor, in order. */
    List<Object> fields();

    @Override
    default int productArity() {
        return fields().size();
    }

    @Override
    default Object productElement(int index) {
        return fields().get(index);
    }

    @Override
    default String productPrefix() {
        return getClass().getSimpleName();
    }

    @Override
    default boolean canEqual(Object other) {
        return getClass().isInstance(other);
    }
}
