package io.chagres.sql;

import io.chagres.shuffle.internal.entry.ActiveShuffle;
import io.chagres.shuffle.internal.report.Operators;
import io.chagres.shuffle.internal.report.Report;
import io.chagres.shuffle.internal.report.ReportFile;
import io.chagres.shuffle.internal.spark.Linkage;
import io.chagres.shuffle.internal.spark.SparkLine;
import io.chagres.spark.internal.Settings;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.sql.execution.ColumnarRule;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Loads the operators for this Scala, or steps aside with one warning if this Spark lacks what they call. */
final class Installation {
    private static final String RULE = ".internal.plan.ReplaceOperators";
    private static final @Nullable String WHY_UNFIT = whyUnfit();

    private Installation() {}

    static ColumnarRule rule(SparkContext spark) {
        Settings settings = Settings.read(spark.conf());
        Operators operators = report(spark, settings).operators();
        if (WHY_UNFIT != null) {
            operators.addLeft("all", WHY_UNFIT, "");
            return new ColumnarRule();
        }
        try {
            return Class.forName(ruleName())
                    .asSubclass(ColumnarRule.class)
                    .getConstructor(Settings.class, Operators.class)
                    .newInstance(settings, operators);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Chagres cannot load its SQL operators", e);
        }
    }

    /** The build makes a copy of the operators for Scala 2.12. */
    private static String ruleName() {
        boolean old = scala.util.Properties.versionNumberString().startsWith("2.12.");
        return Installation.class.getPackageName() + (old ? ".scala212" : "") + RULE;
    }

    private static @Nullable String whyUnfit() {
        String version = org.apache.spark.package$.MODULE$.SPARK_VERSION();
        String why;
        if (SparkLine.className(version) == null) {
            why = SparkLine.whyUnknown(version);
        } else if (!ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN)) {
            why = "this processor is big-endian";
        } else {
            String missing = Linkage.firstMissing(Installation.class.getClassLoader(), List.of(ruleName()));
            why = missing == null ? null : "it needs " + missing + ", which is not in this build of Spark " + version;
        }
        if (why != null) {
            LoggerFactory.getLogger(ChagresSqlExtensions.class)
                    .warn("Chagres leaves every SQL operator to Spark, because {}", why);
        }
        return why;
    }

    /** The shuffle manager's report. Without that manager, this keeps one until the application ends. */
    private static synchronized Report report(SparkContext spark, Settings settings) {
        if (!ActiveShuffle.get().hasBegun()) {
            ActiveShuffle alone = ActiveShuffle.withoutManager();
            alone.begin();
            spark.addSparkListener(new SparkListener() {
                @Override
                public void onApplicationEnd(SparkListenerApplicationEnd event) {
                    alone.end();
                    alone.report().operators().text().forEach(LoggerFactory.getLogger(Report.LOGGER)::info);
                    if (settings.report() != null) {
                        new ReportFile(spark.conf(), settings.report())
                                .write(alone.report().json());
                    }
                }
            });
        }
        return ActiveShuffle.get().report();
    }
}
