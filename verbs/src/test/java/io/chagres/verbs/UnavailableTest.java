package io.chagres.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class UnavailableTest {
    private static void assertUnavailable(String flag, String... reason) {
        String output = Child.run(Duration.ofMinutes(1), Child.java(List.of(flag), Prober.class))
                .ok();
        assertThat(output).contains(reason).endsWith("refused 6 times\n");
    }

    @Test
    void aMissingLibraryIsAReasonThatListsWhatWasTried() {
        assertUnavailable(
                "-Dchagres.verbs.library=/nowhere/libibverbs.so",
                "cannot load libibverbs",
                "/nowhere/libibverbs.so: cannot open shared object file",
                "Install rdma-core");
    }

    @Test
    void soIsALibraryThatIsTooOld() {
        assertUnavailable("-Dchagres.verbs.library=libm.so.6", "libm.so.6: it has no symbol _ibv_query_gid_table");
    }

    @Test
    void soIsAnotherProcessor() {
        assertUnavailable("-Dos.arch=ppc64le", "needs Linux on x86-64 or aarch64");
    }

    static final class Prober {
        public static void main(String[] arguments) {
            List<Runnable> calls = List.of(
                    Verbs::devices,
                    () -> Device.open("rxe0"),
                    () -> RdmaListener.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)));
            int refusals = 0;
            for (int round = 0; round < 2; round++) { // A failed static initializer shows the second time.
                System.out.println(Verbs.unavailableReason().orElseThrow());
                for (Runnable call : calls) {
                    try {
                        call.run();
                    } catch (VerbsUnavailableException e) {
                        refusals++;
                    }
                }
            }
            System.out.println("refused " + refusals + " times");
        }
    }
}
