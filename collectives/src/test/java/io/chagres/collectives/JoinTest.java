package io.chagres.collectives;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.transport.AuthenticationException;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

final class JoinTest {
    private final Group.Builder builder = Ranks.builder(Kind.TCP);

    static InetSocketAddress freeAddress() throws IOException {
        try (Seat seat = Group.builder().listen(Ranks.LOOPBACK)) {
            return seat.address();
        }
    }

    @Test
    void ranksMayStartInAnyOrder() throws Exception {
        List<InetSocketAddress> addresses = List.of(freeAddress(), freeAddress());
        for (boolean byList : new boolean[] {true, false}) {
            Ranks.each(2, rank -> {
                Thread.sleep(rank == 0 ? 100 : 0);
                try (Group group =
                        byList ? builder.join(rank, addresses) : builder.join(rank, 2, addresses.getFirst())) {
                    assertThat(group).hasToString("rank " + rank + " of 2");
                    Exercises.all(group, 3);
                }
            });
        }
    }

    private void assertAllHear(String why, Group.Builder master, int[] ranks, int[] sizes) throws Exception {
        try (Seat seat = master.listen(Ranks.LOOPBACK)) {
            Ranks.each(
                    ranks.length,
                    i -> assertThatThrownBy(() -> {
                                if (i == 0) {
                                    seat.join(0, sizes[0], seat.address());
                                } else {
                                    builder.join(ranks[i], sizes[i], seat.address());
                                }
                            })
                            .hasMessageContaining(why));
        }
    }

    @Test
    void everybodyHearsWhyAGroupCannotForm() throws Exception {
        assertAllHear("two processes claim to be rank 1", builder, new int[] {0, 1, 1}, new int[] {3, 3, 3});
        assertAllHear("rank 0 counts 2 ranks, but rank 1 counts 3", builder, new int[] {0, 1}, new int[] {2, 3});
        Group.Builder impatient = Ranks.builder(Kind.TCP).timeout(Duration.ofSeconds(3));
        assertAllHear("ranks 1, 3-4 of 5 did not reach rank 0", impatient, new int[] {0, 2}, new int[] {5, 5});
    }

    @Test
    void aRankThatLeavesWhileOthersAreMissingFailsTheJoinAtOnce() throws Exception {
        try (Seat master = builder.listen(Ranks.LOOPBACK);
                Endpoint leaver = Endpoint.builder().listen(Ranks.LOOPBACK).open()) {
            try (Connection connection = leaver.connect(master.address())) {
                new Hello(Hello.Purpose.REGISTER, 0, 2, 0, 3, leaver.address()).sayOn(connection);
            }
            assertThatThrownBy(() -> master.join(0, 3, master.address()))
                    .isInstanceOf(RankFailedException.class)
                    .hasMessage("join: rank 2 failed or left before all ranks had come");
        }
    }

    @Test
    void aRankThatLeavesWithTheAddressesFailsTheJoinAtOnce() throws Exception {
        for (int leaver : new int[] {0, 1, 4}) {
            Endpoint endpoint = Endpoint.builder().listen(Ranks.LOOPBACK).open();
            try (Seat first = builder.listen(Ranks.LOOPBACK)) {
                InetSocketAddress master = leaver == 0 ? endpoint.address() : first.address();
                Ranks.each(5, rank -> {
                    if (rank == leaver) {
                        try (endpoint) {
                            List<InetSocketAddress> addresses = rank == 0
                                    ? Rendezvous.keep(endpoint, 5, Ranks.PATIENCE)
                                    : Rendezvous.ask(endpoint, rank, 5, master, Ranks.PATIENCE);
                            assertThat(addresses).hasSize(5);
                        }
                        return;
                    }
                    try (Seat seat = rank == 0 ? first : builder.listen(Ranks.LOOPBACK)) {
                        assertThatThrownBy(() -> seat.join(rank, 5, master))
                                .isInstanceOf(RankFailedException.class)
                                .hasMessageContaining("failed or left");
                    }
                });
            }
        }
    }

    @Test
    void ranksWithDifferentListsAreToldSo() throws Exception {
        List<InetSocketAddress> addresses = List.of(freeAddress(), freeAddress(), freeAddress());
        Ranks.each(
                2,
                rank -> assertThatThrownBy(() -> builder.join(rank, addresses.subList(0, 2 + rank)))
                        .isInstanceOf(rank == 0 ? IllegalStateException.class : RankFailedException.class)
                        .hasMessageContaining("Give every process the same addresses"));
    }

    @Test
    void strangersDoNotStopAGroupFromForming() throws Exception {
        byte[] secret = {1, 2, 3};
        try (Seat seat = builder.secret(secret).listen(Ranks.LOOPBACK);
                Endpoint stranger = Endpoint.builder().secret(secret).open()) {
            Connection garbage = stranger.connect(seat.address());
            garbage.send(MemorySegment.ofArray(new byte[12]));
            assertThatThrownBy(() -> Group.builder().join(1, 2, seat.address()))
                    .isInstanceOf(RankFailedException.class)
                    .hasCauseInstanceOf(AuthenticationException.class);
            Ranks.each(2, rank -> {
                try (Group group = rank == 0 ? seat.join(0, 2, seat.address()) : builder.join(1, 2, seat.address())) {
                    Exercises.all(group, 1);
                }
            });
            assertThatThrownBy(() -> seat.join(0, List.of(seat.address()))).hasMessageContaining("has been used");
        }
    }

    @Test
    void badSettingsAreNamed() {
        assertThatThrownBy(() -> builder.join(2, 2, Ranks.LOOPBACK)).hasMessage("join: rank 2 is not from 0 to 1");
        assertThatThrownBy(() -> builder.join(0, List.of())).hasMessageContaining("not 0");
        Map<String, String> good =
                Map.of("RANK", "1", "WORLD_SIZE", "2", "MASTER_ADDR", "127.0.0.1", "MASTER_PORT", "9");
        for (String name : good.keySet()) {
            Map<String, String> bad = new HashMap<>(good);
            bad.remove(name);
            assertThatThrownBy(() -> Environment.of(bad)).hasMessageStartingWith("join: " + name + " is not set");
            if (!name.equals("MASTER_ADDR")) {
                bad.put(name, "99999999");
                assertThatThrownBy(() -> Environment.of(bad))
                        .hasMessageStartingWith("join: " + name + " is '99999999'");
            }
        }
    }
}
