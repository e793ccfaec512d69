package io.chagres.tensor.io;

import io.chagres.tensor.DType;
import java.nio.ByteOrder;

/**
 * How a file stores its elements.
 *
 * @param dtype what they become
 * @param width their size in the file
 * @param unsigned whether they are an unsigned type that {@link DType} lacks
 */
record StoredType(DType dtype, int width, boolean unsigned, ByteOrder order) {}
