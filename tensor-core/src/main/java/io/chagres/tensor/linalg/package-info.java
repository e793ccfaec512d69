/** Linear algebra on LAPACK. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.linalg;
