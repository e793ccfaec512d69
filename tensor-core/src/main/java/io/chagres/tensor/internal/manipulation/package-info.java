/** Operations that only arrange elements: views, concatenation, repetition and padding. */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.internal.manipulation;
