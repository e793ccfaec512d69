package io.chagres.tools;

import static io.chagres.tools.Invocation.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.testing.Project;
import io.chagres.verbs.Memlock;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What iWARP has of verbs, on the kernel's siw driver. docs/lab.md says how to get a kernel with it. */
@Tag("long")
class SoftIwarpTest {
    private static final String ADDRESS = "10.78.0.1";

    @Test
    void thePortableSubsetWorksAndTheRestIsRefused() {
        Project.require(System.getenv("LAB_KERNEL") != null, "LAB_KERNEL to name a kernel with the siw module");
        assertThat(Lab.runMain(Duration.ofMinutes(10), Guest.class).ok()).contains("all passed on siw0");
    }

    static final class Guest {
        private Guest() {}

        static void main() {
            assertThat(new Invocation("devices -d siw0").ends(0)).containsIgnoringCase("iWARP");
            for (String test : List.of("send-bw", "write-bw", "read-bw", "send-lat", "write-lat", "read-lat")) {
                for (String size : List.of("1", "70001")) {
                    String output = Invocation.both(ADDRESS, test, "", "-R --check --warm-up 0 -n 40 -s " + size);
                    assertThat(Invocation.rows(output).getFirst()).as(output).startsWith(Double.valueOf(size), 40.0);
                }
            }
            Invocation.both(ADDRESS, "send-bw", "", "-R -b -q 2 -r 3 -t 8 -n 1500 -s 8 --warm-up 0.1");
            refuses("atomic-lat", "-R", "atomic");
            refuses("send-bw", "", "iWARP");
            rping();
            assertThat(Memlock.pinned()).isZero();
            System.out.println("all passed on siw0");
        }

        private static void refuses(String test, String options, String reason) {
            String common = test + " --timeout 100 -d siw0 ";
            Invocation server = new Invocation(common + "-p 0 --bind " + ADDRESS);
            Invocation client = new Invocation(common + options + " -p " + server.port() + " " + ADDRESS);
            assertThat(List.of(client.exitCode(), server.exitCode())).doesNotContain(0);
            assertThat(client.errors() + server.errors()).containsIgnoringCase(reason);
        }

        private static void rping() {
            Invocation ours = new Invocation("rping -s -v -p 0 -a " + ADDRESS);
            Child.run(PATIENCE, List.of("rping", "-c", "-V", "-C", "20", "-a", ADDRESS, "-p", "" + ours.port()))
                    .ok();
            assertThat(ours.ends(0)).hasLineCount(20);
            try (Child theirs = Child.start(List.of("rping", "-s", "-p", "7175", "-a", ADDRESS))) {
                Invocation.until(
                        "rping",
                        () -> Child.run(PATIENCE, List.of("rdma", "resource", "show", "cm_id"))
                                .ok()
                                .contains("LISTEN"));
                assertThat(new Invocation("rping -c -V -v -C 20 -p 7175 -a " + ADDRESS).ends(0))
                        .hasLineCount(20);
                theirs.await(PATIENCE);
            }
        }
    }
}
