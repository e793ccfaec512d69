package io.chagres.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** In children, since a leak lasts as long as its JVM. */
class LeakTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static String leak(String... flags) throws IOException {
        try (Child child = Child.start(Child.java(List.of(flags), Leaker.class))) {
            child.awaitLine("3 MiB  scope 'dropped' (leaked)", TIMEOUT); // The watcher's warning.
            child.process().getOutputStream().close();
            return child.await(TIMEOUT).ok();
        }
    }

    @Test
    void reportsScopesThatNobodyCanClose() throws IOException {
        assertThat(leak())
                .contains("scopes were never closed", "-Dchagres.memory.traceScopes=true", "leaks: [3145728, 2097152]")
                .containsPattern("2 MiB  scope \\d+ of thread 'worker' \\(leaked\\)")
                .doesNotContain("'held'", "Leaker.drop");
    }

    @Test
    void onRequestTellsWhereTheyWereOpenedAndWhatIsOpenAtExit() throws IOException {
        assertThat(leak("-Dchagres.memory.traceScopes=true"))
                .containsPattern("'dropped' \\(leaked\\)\\s+at \\S+Leaker.drop\\(LeakTest.java:\\d+\\)")
                .containsPattern("(?s)still open at exit:.*1 MiB  scope 'held'\\s+at \\S+Leaker.main");
    }

    @Test
    void aBadSwitchIsNamed() {
        assertThat(Child.run(TIMEOUT, Child.java(List.of("-Dchagres.memory.traceScopes=yes"), Leaker.class))
                        .output())
                .contains("chagres.memory.traceScopes: 'yes' is not true or false");
    }

    static final class Leaker {
        private Leaker() {}

        static void main() throws InterruptedException, IOException {
            Scope held = Scope.openDetached("held", Budget.root());
            held.allocate(1 << 20);
            Thread.ofPlatform()
                    .name("worker")
                    .start(() -> Scope.open().allocate(2 << 20))
                    .join();
            drop();
            System.gc();
            System.in.readAllBytes();
            System.out.println("leaks: "
                    + MemorySnapshot.take().leaks().stream()
                            .map(MemorySnapshot.Owner::bytes)
                            .toList());
            held.allocate(0);
        }

        private static void drop() {
            Scope.openDetached("dropped", Budget.root()).allocate(3 << 20);
        }
    }
}
