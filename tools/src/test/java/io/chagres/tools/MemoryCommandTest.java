package io.chagres.tools;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.testing.Child;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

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
        List<String> command = Child.java(List.of(flags), Holder.class);
        command.add(1, "-Djava.rmi.server.hostname=127.0.0.1");
        Child child = Child.start(command);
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
            assertThat(stopped.exitCode()).isEqualTo(Exit.PEER);
            assertThat(stopped.output()).contains("did not answer");
        }
    }

    @Test
    @Tag("slow")
    void saysWhenAJvmHasNothingToShow() {
        try (Child target = holder("-Dchagres.memory.watch=false")) {
            Child.Result result = memory(target);
            assertThat(result.exitCode()).isEqualTo(Exit.FAILED);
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
                System.in.readAllBytes();
            }
        }
    }
}
