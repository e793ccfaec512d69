package io.chagres.shuffle.internal.entry;

import io.chagres.shuffle.internal.spark.Linkage;
import io.chagres.shuffle.internal.spark.SparkLine;
import io.chagres.spark.internal.Settings;
import io.chagres.spark.internal.SparkOptions;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What of Chagres works on this Spark, this Java and these settings. Where something does not, Spark's own code does
 * that work, so that no upgrade of a cluster stops its jobs.
 */
public final class Capabilities {
    private static final int NATIVE_JAVA = 25;
    private static final String LOCAL_DISK = "org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO";
    private static final Logger LOG = LoggerFactory.getLogger(Capabilities.class);

    private final SparkConf conf;
    private final Settings settings;
    private final IndexShuffleBlockResolver stock;
    private final @Nullable String whyUnfit;
    private @Nullable SparkLine line;
    private @Nullable NativeSupport natives;
    private String whyNoNatives = "Chagres's own transport needs JDK " + NATIVE_JAVA + ", and this is Java "
            + Runtime.version().feature();

    /** Only the driver checks the linkage, since its decision reaches the executors in each shuffle's handle. */
    public Capabilities(
            SparkConf conf, Settings settings, String sparkVersion, boolean isDriver, IndexShuffleBlockResolver stock) {
        this.conf = conf;
        this.settings = settings;
        this.stock = stock;
        whyUnfit = loadLine(sparkVersion, isDriver);
        if (whyStock() == null && Runtime.version().feature() >= NATIVE_JAVA) {
            loadNatives(isDriver);
        }
    }

    private @Nullable String loadLine(String version, boolean isDriver) {
        String name = SparkLine.className(version);
        if (name == null) {
            return SparkLine.whyUnknown(version);
        }
        String missing = isDriver ? firstMissing(List.of(name, Engine.class.getName())) : null;
        if (missing == null) {
            try {
                line = SparkLine.load(version);
                return null;
            } catch (ReflectiveOperationException | LinkageError e) {
                missing = reason(e);
            }
        }
        return "this build of Spark " + version + " lacks " + missing;
    }

    private void loadNatives(boolean isDriver) {
        String missing = firstMissing(List.of(NativeSupport.CLASS));
        if (missing == null) {
            try {
                natives = NativeSupport.load(conf, stock);
                return;
            } catch (ReflectiveOperationException | LinkageError e) {
                missing = reason(e);
            }
        }
        whyNoNatives = "Chagres's own transport needs " + missing + ", which this build of Spark lacks";
        if (isDriver) {
            LOG.warn("Blocks between hosts take Spark's fetcher, because {}", whyNoNatives);
        }
    }

    private static @Nullable String firstMissing(List<String> roots) {
        return Linkage.firstMissing(Capabilities.class.getClassLoader(), roots);
    }

    private static String reason(Throwable e) {
        return String.valueOf((e.getCause() == null ? e : e.getCause()).getMessage());
    }

    /** Whether this Spark has what our code calls, the report's included. */
    public boolean fitsSpark() {
        return whyUnfit == null;
    }

    /** Why every shuffle of this application goes to Spark's own code, or null if none does. */
    public @Nullable String whyStock() {
        if (whyUnfit != null) {
            return whyUnfit;
        }
        if (SparkOptions.flag(conf, "spark.shuffle.push.enabled", false)) {
            return "spark.shuffle.push.enabled is set";
        }
        if (!conf.get("spark.shuffle.sort.io.plugin.class", LOCAL_DISK).equals(LOCAL_DISK)) {
            return "spark.shuffle.sort.io.plugin.class names another storage";
        }
        return null;
    }

    /** A transport that was asked for by name is used, or the application does not start, unless Chagres is off. */
    public void checkNamedTransport() {
        String obstacle = whyStock();
        if (obstacle == null) {
            obstacle = natives == null ? whyNoNatives : Settings.whyNoTransport(conf);
        }
        if (obstacle != null && fitsSpark() && settings.enabled()) {
            refuseNamedTransport(obstacle);
        }
    }

    private void refuseNamedTransport(String obstacle) {
        if (settings.transport() != Settings.Transport.AUTO) {
            throw new IllegalArgumentException("Chagres cannot honour spark.chagres.transport=" + settings.transport()
                    + ", because " + obstacle + ". Change that, or set the transport to auto.");
        }
    }

    public IndexShuffleBlockResolver resolver() {
        return natives == null ? stock : natives.resolver();
    }

    /** For a JVM that has been given a shuffle of ours. */
    public Engine startEngine(SparkEnv env) {
        if (line == null) {
            throw new IllegalStateException("Chagres: the driver chose Chagres for this shuffle, but on this executor "
                    + whyUnfit + ". Run one build of Spark everywhere.");
        }
        if (natives == null) {
            refuseNamedTransport(whyNoNatives);
        }
        NativeSupport.Parts parts =
                natives == null ? NativeSupport.Parts.without(whyNoNatives) : natives.start(env, settings);
        return new Engine(env, settings, line, resolver(), parts);
    }
}
