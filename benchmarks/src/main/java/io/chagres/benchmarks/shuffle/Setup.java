package io.chagres.benchmarks.shuffle;

import io.chagres.examples.cluster.SparkLine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * What all sides of a case run on. Cases with the same one share their clusters.
 *
 * @param operators whether our side also has the SQL extension
 */
record Setup(String spark, int java, Layout layout, boolean operators, boolean comet) {
    Setup(String spark, int java, Layout layout) {
        this(spark, java, layout, false, false);
    }

    static Setup newest(Layout layout) {
        return new Setup("4.3", 25, layout);
    }

    Setup withoutComet() {
        return new Setup(spark, java, layout, operators, false);
    }

    List<Side> sides() {
        return comet ? List.of(Side.values()) : List.of(Side.CHAGRES, Side.STOCK);
    }

    /** For the name of a case. */
    String suffix() {
        return ", Spark " + spark + ", JDK " + java;
    }

    SparkLine line(Path checkout, Side side) throws IOException, InterruptedException {
        List<String> options = new ArrayList<>(List.of("--spark", spark, "--java", Integer.toString(java)));
        options.addAll(side == Side.COMET ? List.of("--with", "comet") : List.of());
        return SparkLine.find(checkout, options);
    }
}
