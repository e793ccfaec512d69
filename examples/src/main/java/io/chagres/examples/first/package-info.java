/** Small whole programs to start from. Each runs as {@code java -cp chagres.jar NAME.java}. */
@org.jspecify.annotations.NullMarked
package io.chagres.examples.first;
