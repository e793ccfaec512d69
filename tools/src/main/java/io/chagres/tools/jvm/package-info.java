/** {@code chagres memory}, which shows the native memory of another JVM. */
@org.jspecify.annotations.NullMarked
package io.chagres.tools.jvm;
