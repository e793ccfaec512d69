package io.chagres.examples.cluster;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Submits a {@link Driver} to a cluster of two executor JVMs on loopback, with {@code --jars
 * chagres-shuffle.jar}, as {@code spark-submit} would. Spark's log goes to a file in the workspace.
 */
public final class LocalCluster {
    /** In a checkout, for {@link #jars}. */
    public static final String SPARK_ML_JAR = "spark-ml/target/chagres-spark-ml.jar";

    /** What text models need beside it. */
    public static final String ONNX_JAR = "onnx/target/chagres-onnx.jar";

    /** In a checkout, the folder into which the build unpacks all-MiniLM-L6-v2. */
    public static final String MINILM = "onnx/target/minilm";

    private static final int LOG_LINES_SHOWN = 30;

    private final Workspace workspace;
    private final Path checkout;
    private final Path home;
    private final Map<String, String> conf = new LinkedHashMap<>();
    private final List<String> jvmFlags = new ArrayList<>();
    private final List<Path> jars = new ArrayList<>();
    private int executorMib = 2048;
    private @Nullable SparkLine line;
    private Consumer<ProcessBuilder> launching = _ -> {};

    /** The checkout must have been built. */
    public LocalCluster(Workspace workspace, Path checkout) {
        this.workspace = workspace;
        this.checkout = checkout.toAbsolutePath();
        this.home = workspace.folder().resolve("spark");
        conf.put("spark.ui.enabled", "false");
        conf.put("spark.ui.showConsoleProgress", "false");
        conf.put(
                "spark.sql.warehouse.dir",
                workspace.folder().resolve("warehouse").toUri().toString());
        jars.add(home.resolve("chagres-shuffle.jar"));
        jvmFlags.addAll(List.of("-XX:-UsePerfData", "-Djava.io.tmpdir=" + workspace.folder()));
    }

    public LocalCluster conf(Map<String, String> settings) {
        conf.putAll(settings);
        return this;
    }

    public LocalCluster executorMib(int mib) {
        executorMib = mib;
        return this;
    }

    /** Adds to {@code --jars}. */
    public LocalCluster jars(List<Path> more) {
        jars.addAll(more);
        return this;
    }

    /** Uses another Spark and JDK than those of the build. */
    public LocalCluster on(SparkLine other) {
        line = other;
        return this;
    }

    private SparkLine line() throws IOException {
        if (line == null) {
            line = SparkLine.ofBuild(checkout);
        }
        return line;
    }

    /** Lets the caller change the driver's process just before it starts. */
    public LocalCluster launching(Consumer<ProcessBuilder> change) {
        launching = change;
        return this;
    }

    /** Adds flags for the driver and the executors. */
    public LocalCluster jvmFlags(List<String> flags) {
        jvmFlags.addAll(flags);
        return this;
    }

    /**
     * Runs a driver, whose standard output goes to ours, and returns what it reported.
     *
     * @throws IOException with the cause alone, if the driver failed
     */
    public Map<String, String> submit(Duration timeout, Path jar, String mainClass, List<String> arguments)
            throws IOException, InterruptedException {
        Path report = workspace.folder().resolve("report.properties");
        Path log = workspace.folder().resolve("driver.log");
        Files.deleteIfExists(report);
        ProcessBuilder builder = inSparkHome(command(report, jar, mainClass, arguments))
                .redirectOutput(ProcessBuilder.Redirect.INHERIT)
                .redirectError(log.toFile());
        launching.accept(builder);
        Process driver = workspace.start(builder);
        // A local cluster restarts a crashing executor for ever.
        if (!driver.waitFor(timeout)) {
            throw new IOException("Spark did not finish in " + timeout.toSeconds() + " s. Its log ends:\n" + tail(log));
        }
        if (!Files.exists(report)) {
            throw new IOException("Spark's driver exited with " + driver.exitValue() + ". Its log ends:\n" + tail(log));
        }
        return read(report);
    }

    /** A process that finds Spark, with Chagres's jar beside it, in {@code SPARK_HOME}, and stays on loopback. */
    public ProcessBuilder inSparkHome(List<String> command) throws IOException {
        workspace.guarded(() -> {
            if (!Files.exists(home)) {
                createHome();
            }
        });
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(workspace.folder().toFile());
        builder.environment().keySet().removeIf(name -> name.matches("(SPARK|HADOOP|YARN)_.*"));
        builder.environment()
                .putAll(Map.of(
                        "JAVA_HOME", line().jdk().toString(),
                        "SPARK_HOME", home.toString(),
                        "SPARK_SCALA_VERSION", line().scala(),
                        "SPARK_LOCAL_IP", "127.0.0.1",
                        "SPARK_LOCAL_HOSTNAME", "localhost"));
        return builder;
    }

    private List<String> command(Path report, Path jar, String mainClass, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(line().java());
        command.addAll(List.of("-cp", home.resolve("conf") + File.pathSeparator + home.resolve("jars/*"), "-Xmx1g"));
        command.add("-D" + Driver.REPORT + "=" + report);
        command.addAll(jvmFlags);
        command.addAll(List.of("org.apache.spark.deploy.SparkSubmit", "--class", mainClass));
        command.addAll(
                List.of("--master", conf.getOrDefault("spark.master", "local-cluster[2,1," + executorMib + "]")));
        command.add("--jars");
        command.add(jars.stream().map(path -> path.toUri().toString()).collect(Collectors.joining(",")));
        Map<String, String> settings = new LinkedHashMap<>(conf);
        settings.putIfAbsent("spark.executor.memory", executorMib + "m");
        settings.putIfAbsent("spark.shuffle.readHostLocalDisk", "true"); // The default on every real cluster.
        if (line().needsExtraClassPath()) {
            settings.putIfAbsent(
                    "spark.executor.extraClassPath", jars.getFirst().toString());
        }
        String quoted =
                String.join(" ", jvmFlags.stream().map(LocalCluster::quote).toList());
        settings.merge("spark.executor.extraJavaOptions", quoted, (users, ours) -> ours + " " + users);
        settings.forEach((key, value) -> command.addAll(List.of("--conf", key + "=" + value)));
        command.add(jar.toAbsolutePath().toUri().toString());
        command.addAll(arguments);
        return command;
    }

    private static String quote(String flag) {
        return '"' + flag.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    /** A Spark home needs no more than this. The jars are links into Maven's repository. */
    private void createHome() throws IOException {
        Path links = Files.createDirectories(home.resolve("jars"));
        for (Path jar : line().jars()) {
            Files.createSymbolicLink(links.resolve(jar.getFileName()), jar);
        }
        Files.copy(checkout.resolve("shuffle-adapter/target/chagres-shuffle.jar"), home.resolve("chagres-shuffle.jar"));
        Files.createFile(home.resolve("RELEASE"));
        Files.writeString(Files.createDirectory(home.resolve("conf")).resolve("log4j2.properties"), """
                rootLogger.level = warn
                rootLogger.appenderRef.errors.ref = errors
                appender.errors.type = Console
                appender.errors.name = errors
                appender.errors.target = SYSTEM_ERR
                appender.errors.layout.type = PatternLayout
                appender.errors.layout.pattern = %d{HH:mm:ss} %p %c{1}: %m%n%ex
                """);
    }

    private static Map<String, String> read(Path report) throws IOException {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(report)) {
            properties.load(reader);
        }
        if (properties.containsKey(Driver.ERROR)) {
            throw new IOException(properties.getProperty(Driver.ERROR));
        }
        Map<String, String> values = new TreeMap<>();
        properties.stringPropertyNames().forEach(name -> values.put(name, properties.getProperty(name)));
        return values;
    }

    private static String tail(Path log) throws IOException {
        List<String> lines = new String(Files.readAllBytes(log), StandardCharsets.UTF_8)
                .lines()
                .filter(line -> !line.startsWith("\tat "))
                .toList();
        return String.join("\n", lines.subList(Math.max(lines.size() - LOG_LINES_SHOWN, 0), lines.size()));
    }
}
