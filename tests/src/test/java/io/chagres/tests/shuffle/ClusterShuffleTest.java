package io.chagres.tests.shuffle;

import static io.chagres.tests.support.Clusters.count;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.examples.cluster.Driver;
import io.chagres.tests.support.Clusters;
import io.chagres.tests.support.Jobs;
import io.chagres.tests.support.SeededJobs;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The same jobs on two executor JVMs, by each way of reading another executor's blocks. */
class ClusterShuffleTest {
    public static final class JobsDriver {
        private JobsDriver() {}

        public static void main(String[] arguments) throws IOException {
            Driver.run(() -> {
                try (JavaSparkContext spark = Driver.start(Jobs.configure(Driver.withChagres()))) {
                    Map<String, String> digests = Jobs.runAll(spark);
                    if (List.of(arguments).contains("seeded")) {
                        digests.putAll(SeededJobs.runAll(spark));
                    }
                    return Clusters.report(spark, digests);
                }
            });
        }
    }

    private static Map<String, String> run(Map<String, String> conf) throws Exception {
        Map<String, String> report = Clusters.submit(JobsDriver.class, conf);
        assertThat(report)
                .containsAllEntriesOf(Jobs.stock())
                .containsEntry("buffersInUse", "0")
                .containsEntry("open files", "[0, 0]");
        return report;
    }

    @Test
    @Tag("slow")
    void overTcpWithSparksSecret() throws Exception {
        Map<String, String> report = run(Map.of(
                "spark.chagres.transport", "TCP",
                "spark.authenticate", "true",
                "spark.authenticate.secret", "a secret for this test"));
        assertThat(count(report, "tcpBytes")).isGreaterThan(count(report, "writtenBytes") / 10);
        assertThat(report).containsEntry("sparkFetcherBytes", "0");
    }

    @Test
    @Tag("matrix")
    void fromEachOthersFiles() throws Exception {
        assertThat(run(Map.of()))
                .containsEntry("transport", "direct file reads, because the executors share a host")
                .containsEntry("tcpBytes", "0")
                .containsEntry("sparkFetcherBytes", "0");
    }
}
