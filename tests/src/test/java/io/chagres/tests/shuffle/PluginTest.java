package io.chagres.tests.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.chagres.examples.cluster.Driver;
import io.chagres.examples.compare.Workloads;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The plugin on two executors, seen through a browser. It leaves a screenshot in {@code target}. */
@Tag("slow")
class PluginTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final String HOSTILE = "<img src=x onerror=\"document.title='taken'\"> & co";
    private static final String PREFIX = "plugin.io.chagres.shuffle.ChagresPlugin.";

    @Test
    void theTabAndTheMetricsShowTheReport() throws Exception {
        Project.require(
                Child.run(TIMEOUT, List.of("sh", "-c", "command -v chromium")).exitCode() == 0, "chromium");
        Map<String, String> seen = Clusters.submit(
                Browsed.class,
                Map.of(
                        "spark.plugins", "io.chagres.shuffle.ChagresPlugin",
                        "spark.chagres.transport", "tcp",
                        "spark.ui.enabled", "true",
                        "spark.ui.port", "0"),
                Project.root().resolve("tests/target/chagres-tab.png").toString());

        String page = seen.get("page");
        assertThat(page)
                .contains("&lt;img src=x onerror=", "&amp; co")
                .doesNotContain("<img src=\"x\"", "<title>taken")
                .contains("sort: radix", "read: tcp, because spark.chagres.transport says so", "% fetch wait")
                .contains("of task time", "RDMA: ", "OK port: ");
        assertThat(page.substring(page.indexOf("chagres-executors"))).contains("<div>0</div>", "<div>1</div>");
        assertThat(Long.parseLong(seen.get("driver's gauge")))
                .isPositive()
                .isEqualTo(Long.parseLong(seen.get("executors' gauges")));
    }

    public static final class Browsed {
        private Browsed() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(Driver.withChagres().setAppName("Orders"))) {
                    SparkSession session = SparkSession.builder().getOrCreate();
                    String ui = spark.sc().uiWebUrl().get();
                    spark.setJobDescription("TeraSort");
                    Workloads.teraSort(session, 1_000_000, 4);
                    spark.setJobDescription("Sort the orders");
                    Workloads.sqlSort(session, 1_000_000, 4);
                    awaitExecutors(ui + "/chagres/");
                    browse(ui + "/chagres/", "--window-size=1400,820", "--screenshot=" + arguments[0]);

                    spark.setJobDescription(HOSTILE);
                    Workloads.teraSort(session, 1000, 4);
                    spark.sc().listenerBus().waitUntilEmpty();
                    long executors = Driver.onEachExecutor(spark, () -> gauge("tcpBytes")).values().stream()
                            .mapToLong(Long::longValue)
                            .sum();
                    String name = spark.sc().applicationId() + ".driver." + PREFIX + "total.tcpBytes";
                    String total = new ObjectMapper()
                            .readTree(get(ui + "/metrics/json/"))
                            .at("/gauges/" + name + "/value")
                            .asText();
                    return Map.of(
                            "page", browse(ui + "/chagres/", "--dump-dom"),
                            "driver's gauge", total,
                            "executors' gauges", Long.toString(executors));
                }
            });
        }

        private static long gauge(String name) {
            return (Long) SparkEnv.get()
                    .metricsSystem()
                    .getSourcesByName(PREFIX.substring(0, PREFIX.length() - 1))
                    .head()
                    .metricRegistry()
                    .getGauges()
                    .get(name)
                    .getValue();
        }

        private static String get(String url) throws IOException {
            try (InputStream in = URI.create(url).toURL().openStream()) {
                return new String(in.readAllBytes(), StandardCharsets.UTF_8);
            }
        }

        private static void awaitExecutors(String tab) throws IOException, InterruptedException {
            for (int tries = 0; tries < 150 && get(tab).split("OK port", -1).length < 3; tries++) {
                Thread.sleep(200);
            }
        }

        private static String browse(String url, String... what) throws IOException, InterruptedException {
            Path profile = Files.createTempDirectory("chromium");
            List<String> command = new ArrayList<>(List.of("timeout", "60", "chromium", "--user-data-dir=" + profile));
            command.addAll(
                    List.of("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"));
            command.addAll(List.of("--disable-background-networking", "--disable-component-update"));
            command.add("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1");
            if (System.getProperty("user.name").equals("root")) {
                command.add("--no-sandbox");
            }
            command.addAll(List.of(what));
            command.add(url);
            Process browser = new ProcessBuilder(command)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            String output = new String(browser.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            if (browser.waitFor() != 0) {
                throw new IOException("chromium exited with " + browser.exitValue());
            }
            return output;
        }
    }
}
