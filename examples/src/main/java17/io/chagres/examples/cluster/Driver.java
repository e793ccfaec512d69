package io.chagres.examples.cluster;

import io.chagres.shuffle.ChagresShuffleManager;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;
import scala.Function1;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/** The driver's side of {@link LocalCluster#submit}. */
public final class Driver {
    static final String REPORT = "chagres.demo.report";
    static final String ERROR = "error";

    private static final Pattern LOCAL_CLUSTER = Pattern.compile("local-cluster\\[\\s*(\\d+)\\s*,\\s*(\\d+).*");

    private Driver() {}

    /** Runs a driver's work, reports its result or the cause of its failure, and exits. */
    public static void run(Callable<Map<String, String>> work) throws IOException {
        Thread watcher = new Thread(Driver::exitWithLauncher, "launcher-watcher");
        watcher.setDaemon(true);
        watcher.start();
        Properties report = new Properties();
        try {
            report.putAll(work.call());
        } catch (Exception | AssertionError | OutOfMemoryError e) {
            System.getLogger(Driver.class.getName()).log(System.Logger.Level.ERROR, "the driver failed", e);
            report.setProperty(ERROR, cause(e));
        }
        try (Writer writer = Files.newBufferedWriter(Path.of(System.getProperty(REPORT)))) {
            report.store(writer, null);
        }
        System.exit(0);
    }

    /** The launcher holds our standard input open for as long as it lives. */
    private static void exitWithLauncher() {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException e) {
            // A broken pipe says the same as its end.
        }
        System.exit(1);
    }

    /** Spark wraps a cause in layers that repeat it with stack traces. An error of the library says all that is needed. */
    private static String cause(Throwable failure) {
        Throwable cause = failure;
        while (cause.getCause() != null && !isThrownByChagres(cause)) {
            cause = cause.getCause();
        }
        return cause.getMessage() == null ? cause.toString() : cause.getMessage();
    }

    private static boolean isThrownByChagres(Throwable failure) {
        StackTraceElement[] stack = failure.getStackTrace();
        return stack.length > 0 && stack[0].getClassName().matches("io\\.chagres\\.(shuffle|sql|spark|ml)\\..*");
    }

    /** Such as "Spark 4.1.4, Scala 2.13, JDK 17". */
    public static String versions(JavaSparkContext spark) {
        String scalaVersion = scala.util.Properties$.MODULE$.versionNumberString();
        return "Spark " + spark.version() + ", Scala " + scalaVersion.substring(0, scalaVersion.lastIndexOf('.'))
                + ", JDK " + Runtime.version().feature();
    }

    /** The submitted settings, plus the one that switches Chagres on. */
    public static SparkConf withChagres() {
        return new SparkConf().set("spark.shuffle.manager", "io.chagres.shuffle.ChagresShuffleManager");
    }

    /** Starts a context and waits for its executors. */
    public static JavaSparkContext start(SparkConf conf) throws InterruptedException {
        JavaSparkContext spark = new JavaSparkContext(conf);
        while (spark.sc().statusTracker().getExecutorInfos().length < size(spark).executors + 1
                && !spark.sc().isStopped()) {
            Thread.sleep(50);
        }
        return spark;
    }

    private record Size(int executors, int coresEach) {}

    /** Any other master is taken to have two executors of one core. */
    private static Size size(JavaSparkContext spark) {
        Matcher master = LOCAL_CLUSTER.matcher(spark.master());
        return master.matches()
                ? new Size(Integer.parseInt(master.group(1)), Integer.parseInt(master.group(2)))
                : new Size(2, 1);
    }

    /** Runs a function on every core, as a barrier makes sure. Returns one result for each executor id. */
    public static <T> Map<String, T> onEachExecutor(JavaSparkContext spark, Function0<T> function) {
        ClassTag<Tuple2<String, T>> tag = ClassTag.apply(Tuple2.class);
        int cores = size(spark).executors * size(spark).coresEach;
        var results = spark.parallelize(Collections.nCopies(cores, 0), cores)
                .rdd()
                .barrier()
                .mapPartitions(new OnExecutor<>(function), false, tag);
        Map<String, T> byExecutor = new HashMap<>();
        results.toJavaRDD().collect().forEach(result -> byExecutor.put(result._1(), result._2()));
        return byExecutor;
    }

    private record OnExecutor<T>(Function0<T> function)
            implements Function1<Iterator<Integer>, Iterator<Tuple2<String, T>>>, Serializable {
        @Override
        public Iterator<Tuple2<String, T>> apply(Iterator<Integer> unused) {
            try {
                return Iterator.single(new Tuple2<>(SparkEnv.get().executorId(), function.call()));
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }

    /** The sums of the executors' counters. */
    public static Map<String, Long> counters(JavaSparkContext spark) {
        Map<String, Long> sums = new TreeMap<>();
        for (Map<String, Long> one :
                onEachExecutor(spark, () -> new HashMap<>(manager().counters())).values()) {
            one.forEach((name, count) -> sums.merge(name, count, Long::sum));
        }
        return sums;
    }

    /** How the executors read each other's blocks, and why. */
    public static String transport(JavaSparkContext spark) {
        List<String> routes = onEachExecutor(spark, () -> manager().transport()).values().stream()
                .distinct()
                .sorted()
                .toList();
        List<String> used =
                routes.stream().filter(route -> !route.startsWith("none")).toList();
        return String.join("; ", used.isEmpty() ? routes : used);
    }

    @SuppressWarnings("deprecation") // Its replacement is only in Spark 4.3.
    private static ChagresShuffleManager manager() {
        return (ChagresShuffleManager) SparkEnv.get().shuffleManager();
    }
}
