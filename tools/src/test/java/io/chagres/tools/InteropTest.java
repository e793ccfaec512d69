package io.chagres.tools;

import static io.chagres.tools.Invocation.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.tools.cli.ExitCodes;
import io.chagres.verbs.PortSelector;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Our commands against Debian's. */
@Tag(Lab.TAG)
class InteropTest {
    private final String address = Lab.address().getHostAddress();
    private final String gid = " -g " + PortSelector.any().choose().gid().index();

    private static Child shell(String line) {
        return Child.start(List.of("sh", "-c", "exec " + line));
    }

    private static String run(String line) {
        try (Child child = shell(line)) {
            return child.await(PATIENCE).ok();
        }
    }

    @Test
    void ourRpingServesTheirs() {
        Invocation server = new Invocation("rping -s -v -p 0 -a " + address);
        String theirs = run("rping -c -V -v -C 60 -S 100 -a " + address + " -p " + server.port());
        assertThat(server.ends(0).replace("server ", ""))
                .hasLineCount(60)
                .isEqualTo(theirs.replaceAll("(?m)^(?!ping data).*\n", ""));
    }

    @Test
    void theirRpingServesOurs() {
        try (Child server = shell("rping -s -v -S 100 -p 7175 -a " + address)) {
            Invocation.until("rping", () -> run("rdma resource show cm_id").contains("LISTEN"));
            String ours =
                    new Invocation("rping -c -V -v -C 60 -S 100 -p 7175 -I " + address + " -a " + address).ends(0);
            assertThat(ours)
                    .hasLineCount(60)
                    .startsWith("ping data: rdma-ping-0: ABC")
                    .contains("rdma-ping-59: BCD");
            assertThat(server.await(PATIENCE).output())
                    .contains("server " + ours.lines().toList().getLast());
        }
    }

    @Test
    void ourPingpongServesTheirs() {
        Invocation server = new Invocation("pingpong -p 0 -n 200 -s 9000 -r 8 -c --bind " + address);
        assertThat(run("ibv_rc_pingpong -n 200 -s 9000 -c -e -p " + server.port() + gid + " " + address))
                .contains("200 iters")
                .doesNotContain("invalid");
        assertThat(server.ends(0)).contains("3600000 bytes in");
    }

    @Test
    void theirPingpongServesOurs() {
        try (Child server = shell("ibv_rc_pingpong -n 200 -m 512 -c -p 18600" + gid)) {
            Invocation.until("ibv_rc_pingpong", () -> run("ss -ltn").contains(":18600"));
            assertThat(new Invocation("pingpong -n 200 -m 512 -c -e -p 18600 " + address).ends(0))
                    .contains("200 iters");
            assertThat(server.await(PATIENCE).ok()).contains("200 iters").doesNotContain("invalid");
        }
    }

    @Test
    void theirPingpongWithNoGidIsToldToGiveOne() {
        Invocation server = new Invocation("pingpong -p 0 --bind " + address);
        try (Child _ = shell("ibv_rc_pingpong -p " + server.port() + " " + address)) {
            assertThat(server.fails(ExitCodes.PEER)).contains("run it with -g");
        }
    }
}
