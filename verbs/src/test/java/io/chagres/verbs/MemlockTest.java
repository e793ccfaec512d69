package io.chagres.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(Lab.TAG)
class MemlockTest {
    @Test
    void overTheLimitTheErrorGivesTheNumbersAndTheRemedy() {
        assertThat(Memlock.limit()).isEqualTo(Long.MAX_VALUE);
        // Root is exempt, so the child is nobody. It may still read any file, wherever the classes are.
        List<String> command = new ArrayList<>(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        command.addAll(List.of("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"));
        command.addAll(List.of("prlimit", "--memlock=" + (8 << 20)));
        command.addAll(Lab.java(List.of(), Pinner.class));
        assertThat(Child.run(Duration.ofMinutes(5), command).ok())
                .containsSubsequence(
                        "ENOMEM ibv_reg_mr: cannot pin 4 MiB on rxe0: the memlock limit is 8 MiB and 6 MiB is in use."
                                + " Raise it (ulimit -l; Docker: --ulimit memlock=-1)",
                        "pinned 4194304",
                        "ENOMEM ibv_reg_mr: cannot pin 4 MiB on rxe0: the memlock limit is 64 KiB",
                        "pinned 32768",
                        "EPERM ibv_reg_mr: cannot pin 4 MiB on rxe0: the memlock limit is 0 B",
                        "live 0");
    }

    static final class Pinner {
        public static void main(String[] arguments) throws Exception {
            try (Device device = Device.open(Lab.DEVICE);
                    Scope scope = Scope.open()) {
                ProtectionDomain domain = device.createProtectionDomain();
                try (MemoryRegion first = domain.register(scope.allocate(6 << 20))) {
                    pin(domain, scope);
                }
                pin(domain, scope);
                limit(64 << 10);
                pin(domain, scope);
                try (MemoryRegion small = domain.register(scope.allocate(32 << 10, 4096))) {
                    System.out.println("pinned " + Memlock.pinned());
                }
                limit(0);
                pin(domain, scope);
            }
            System.out.println("live " + Budget.root().live());
        }

        private static void limit(int bytes) {
            String self = "--pid=" + ProcessHandle.current().pid();
            Child.run(Duration.ofMinutes(1), List.of("prlimit", self, "--memlock=" + bytes))
                    .ok();
        }

        private static void pin(ProtectionDomain domain, Scope scope) {
            try (MemoryRegion region = domain.register(scope.allocate(4 << 20))) {
                System.out.println("pinned " + Memlock.pinned());
            } catch (MemlockException e) {
                System.out.println(e.error() + " " + e.getMessage());
            }
        }
    }
}
