package io.chagres.memory;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.testing.Child;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Small allocations outside any scope, which share blocks. */
class TinyAllocationsTest {
    /** Allocates far more than the root budget of 8 MiB, and keeps a few pieces throughout. */
    static final class Loop {
        public static void main(String[] arguments) throws InterruptedException {
            List<MemorySegment> kept = new ArrayList<>();
            for (int i = 0; i < 400_000; i++) {
                MemorySegment piece = Scope.current().allocate(8 + i % 40 * 8);
                if (piece.get(JAVA_LONG, 0) != 0 || piece.address() % 64 != 0) {
                    throw new AssertionError("piece " + i + " is not zeroed, or not aligned");
                }
                piece.fill((byte) -1).set(JAVA_LONG, 0, i);
                if (i % 20_000 == 0) {
                    kept.add(piece);
                }
            }
            for (int i = 0; i < kept.size(); i++) {
                if (kept.get(i).get(JAVA_LONG, 0) != i * 20_000L) {
                    throw new AssertionError("kept piece " + i + " was overwritten");
                }
            }
            kept.clear();
            for (int tries = 0; Budget.root().live() > 0 && tries < 500; tries++) {
                System.gc();
                Thread.sleep(10);
            }
            System.out.println("live " + Budget.root().live() + " bytes");
        }
    }

    @Test
    void aLoopRunsInFlatMemoryAndLeavesNothing() {
        assertThat(Child.run(Duration.ofMinutes(2), Child.java(List.of("-Dchagres.memory.limit=8m"), Loop.class))
                        .ok())
                .contains("live 0 bytes");
    }

    @Test
    void aPieceKnowsItsScopeAndItsBounds() {
        MemorySegment first = Scope.automatic().allocate(10);
        MemorySegment second = Scope.automatic().allocate(0);
        assertThat(first.byteSize()).isEqualTo(10);
        assertThat(second.address()).isNotEqualTo(first.address());
        assertThat(Scope.ownerOf(first)).contains(Scope.automatic());
        assertThat(Scope.automatic().allocate(8, 4096).address() % 4096).isZero();
        assertThatThrownBy(() -> Scope.automatic().allocate(8, 3)).hasMessageContaining("alignment");
    }
}
