package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Lab;
import io.chagres.testing.Project;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Boots the lab once, for all of this module's tests that need an RDMA device. */
@Tag("slow")
final class VerbsLabTest {
    /** The guest's root may pin without limit. This gives its JVM what an ordinary user has. */
    private static final List<String> WITH_DEFAULT_MEMLOCK =
            List.of("prlimit", "--memlock=8388608", "setpriv", "--bounding-set=-ipc_lock", "--inh-caps=-ipc_lock");

    @Test
    void theVerbsKindWorksOnSoftRoce() throws ClassNotFoundException {
        List<String> command = new ArrayList<>(WITH_DEFAULT_MEMLOCK);
        command.addAll(Lab.java(
                List.of("-ea"),
                Class.forName("io.chagres.testing.LabTestRunner"),
                Project.root().resolve("transport/target/test-classes").toString(),
                System.getProperty("chagres.lab.only", "")));
        String output = Lab.run(Duration.ofMinutes(15), command).ok();
        System.out.print(output);
        assertThat(output).contains("all tests passed");
    }

    @Test
    @Tag("matrix")
    void twoHostsPassOverAPathThatLosesLargePackets() {
        String output = Lab.runInPair(Duration.ofMinutes(10), Lab.java(List.of(), TwoGuests.class))
                .ok();
        System.out.print(output);
        assertThat(output).contains("1: both fabrics were judged rightly", "2: both fabrics were judged rightly");
    }
}
