package io.chagres.tools.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.memory.internal.monitor.SnapshotFile;
import io.chagres.testing.Child;
import io.chagres.tools.Chagres;
import io.chagres.tools.cli.ExitCodes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemoryCommandTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static Child.Result memory(Child target, String... options) {
        List<String> command = Child.java(
                List.of("-XX:TieredStopAtLevel=1"),
                Chagres.class,
                "memory",
                Long.toString(target.process().pid()));
        command.addAll(List.of(options));
        return Child.run(TIMEOUT, command);
    }

    private static Child holder(String... flags) {
        Child child = Child.start(Child.java(List.of(flags), Holder.class));
        child.awaitLine("holding", TIMEOUT);
        return child;
    }

    @Test
    void showsAnotherJvmsBudgetsAndGivesUpOnAStoppedOne() {
        try (Child target = holder()) {
            assertThat(memory(target).ok())
                    .containsPattern("64 MiB +8 MiB +8 MiB +0 B +0 B +0 B +root/cache")
                    .containsPattern("resident +[\\d.]+ MiB")
                    .contains("the machine", "8 MiB  scope 'pictures'");
            assertThat(memory(target, "--json").ok())
                    .contains("{\"limit\": 67108864, \"live\": 8388608, \"mapped\": 0, \"path\": \"root/cache\"");

            Child.run(
                            TIMEOUT,
                            List.of("sh", "-c", "kill -STOP " + target.process().pid()))
                    .ok();
            Child.Result stopped = memory(target, "--timeout", "1");
            assertThat(stopped.exitCode()).isEqualTo(ExitCodes.PEER);
            assertThat(stopped.output()).contains("did not answer");
        }
    }

    @Test
    void lookingOpensNothingAndSeesThePresent(@TempDir Path temporary) throws IOException {
        try (Child target = holder("-XX:+DisableAttachMechanism", "-Djava.io.tmpdir=" + temporary)) {
            String pid = Long.toString(target.process().pid());
            List<String> before = sockets(pid);
            assertThat(memory(target).ok()).contains("8 MiB  scope 'pictures'");
            target.process().getOutputStream().write(1);
            target.process().getOutputStream().flush();
            target.awaitLine("grown", TIMEOUT);
            assertThat(memory(target).ok()).contains("12 MiB  scope 'pictures'");
            assertThat(sockets(pid)).isEqualTo(before);
            assertThat(temporary).isEmptyDirectory();
            assertThat(SnapshotFile.find(target.process().pid()))
                    .singleElement()
                    .satisfies(file -> assertThat(Files.getPosixFilePermissions(file))
                            .isEqualTo(PosixFilePermissions.fromString("rw-------")));
        }
    }

    private static List<String> sockets(String pid) {
        // Not ok(): ls complains of a file that the JVM has just closed.
        String listing =
                Child.run(TIMEOUT, List.of("ls", "-l", "/proc/" + pid + "/fd")).output();
        assertThat(listing).contains("0 -> pipe:");
        return listing.lines()
                .filter(line -> line.contains("socket:"))
                .map(line -> line.substring(line.indexOf("socket:")))
                .toList();
    }

    @Test
    @Tag("slow")
    void saysWhenAJvmHasNothingToShow() {
        try (Child target = holder("-Dchagres.memory.watch=false")) {
            Child.Result result = memory(target);
            assertThat(result.exitCode()).isEqualTo(ExitCodes.FAILED);
            assertThat(result.output()).contains("has not used Chagres's memory");
        }
    }

    @Test
    void sendsNoSignalToAnotherProgram() throws InterruptedException {
        try (Child target = Child.start(List.of("sleep", "600"))) {
            assertThat(memory(target).output()).contains("is not a JVM");
            assertThat(target.process().isAlive()).isTrue();
            target.process().destroyForcibly().waitFor();
            assertThat(memory(target).output()).contains("there is no process");
        }
    }

    static final class Holder {
        private Holder() {}

        static void main() throws IOException {
            try (Scope scope = Scope.openDetached("pictures", Budget.root().child("cache", 64 << 20))) {
                scope.allocate(8 << 20);
                System.out.println("holding");
                while (System.in.read() >= 0) {
                    scope.allocate(4 << 20);
                    System.out.println("grown");
                }
            }
        }
    }
}
