/**
 * A faster shuffle for unchanged Spark jobs:
 *
 * <pre>
 * spark-submit --jars chagres-shuffle.jar \
 *     --conf spark.shuffle.manager=io.chagres.shuffle.ChagresShuffleManager app.jar
 * </pre>
 *
 * <p>{@code --conf spark.plugins=io.chagres.shuffle.ChagresPlugin} adds metrics and a UI tab. The packages below this one are internal.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.shuffle;
