package io.chagres.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ScopeTest {
    private final Budget budget = Budget.root().child("test", 64 << 20);

    @AfterEach
    void nothingLeaked() {
        budget.close();
    }

    @Test
    void reusedMemoryIsZeroedAndTheOldViewThrows() {
        MemorySegment stale;
        try (Scope scope = Scope.open(budget)) {
            stale = scope.allocate(1000).fill((byte) 7);
        }
        try (Scope scope = Scope.open(budget)) {
            MemorySegment fresh = scope.allocate(1000);
            assertThat(fresh.address()).isEqualTo(stale.address());
            assertThat(fresh.toArray(JAVA_BYTE)).containsOnly(0);
            assertThatThrownBy(() -> stale.get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
            assertThat(Scope.ownerOf(stale)).isEmpty();
            assertThat(Scope.ownerOf(fresh.asSlice(10, 5))).contains(scope);
        }
    }

    @Test
    void honoursSizeAndAlignment() {
        try (Scope scope = Scope.open(budget)) {
            for (long size : new long[] {0, 1, 63, 64, 65, 4097, (1 << 20) + 1}) {
                for (long alignment : new long[] {1, 64, 4096}) {
                    MemorySegment segment = scope.allocate(size, alignment);
                    assertThat(segment.byteSize()).isEqualTo(size);
                    assertThat(segment.address() % Math.max(alignment, 64)).isZero();
                }
            }
            assertThatThrownBy(() -> scope.allocate(-1)).isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> scope.allocate(8, 3)).hasMessageContaining("power of two");
            assertThatThrownBy(() -> scope.allocate(Long.MAX_VALUE)).isInstanceOf(BudgetExceededException.class);
        }
    }

    @Test
    void keepMovesOneLevelOutWithoutCopying() {
        MemorySegment kept;
        try (Scope outer = Scope.open(budget)) {
            MemorySegment outers = outer.allocate(8);
            try (Scope inner = Scope.open()) {
                MemorySegment made = inner.allocate(64);
                made.set(JAVA_LONG, 8, 42);
                kept = inner.keep(made.asSlice(8, 8));
                assertThat(kept.address()).isEqualTo(made.address() + 8);
                assertThat(inner.keep(outers)).isSameAs(outers);
                assertThat(inner.keep(made.asReadOnly()).isReadOnly()).isTrue();
                assertThat(inner.budget()).isSameAs(budget);
            }
            outer.allocate(64).fill((byte) 1);
            assertThat(kept.get(JAVA_LONG, 0)).isEqualTo(42);
            assertThat(Scope.ownerOf(kept)).contains(outer);
        }
        assertThat(kept.scope().isAlive()).isFalse();
    }

    @Test
    void scopesMayCloseInAnyOrderAndTwice() {
        Scope automatic = Scope.current();
        Scope outer = Scope.open(budget);
        Scope inner = Scope.open();
        outer.close();
        outer.close();
        assertThat(Scope.current()).isSameAs(inner);
        inner.close();
        assertThat(Scope.current()).isSameAs(automatic);
        assertThatThrownBy(() -> inner.allocate(1)).hasMessageMatching("allocate: scope \\d+ of thread .* is closed");
        assertThatThrownBy(automatic::close).hasMessageContaining("garbage collector");
    }

    @Test
    void aConfinedScopeRefusesOtherThreads() {
        try (Scope scope = Scope.open(budget)) {
            MemorySegment segment = scope.allocate(8);
            for (Runnable misuse :
                    new Runnable[] {() -> segment.get(JAVA_BYTE, 0), () -> scope.allocate(1), scope::enter, scope::close
                    }) {
                assertThatThrownBy(CompletableFuture.runAsync(misuse)::join)
                        .hasCauseInstanceOf(WrongThreadException.class);
            }
        }
    }

    @Test
    void otherThreadsEnterAndCloseASharedScope() {
        Scope before = Scope.current();
        Scope shared = Scope.openShared(budget);
        MemorySegment made = CompletableFuture.supplyAsync(() -> {
                    try (Scope.Entry entry = shared.enter()) {
                        return Scope.current().allocate(8);
                    }
                })
                .join();
        assertThat(Scope.ownerOf(made)).contains(shared);
        CompletableFuture.runAsync(shared::close).join();
        assertThat(made.scope().isAlive()).isFalse();
        assertThat(Scope.current()).isSameAs(before);
    }

    @Test
    void aVisitorLearnsThatItsScopeWasClosed() {
        Scope detached = Scope.openDetached("model", budget);
        assertThat(Scope.current()).isNotSameAs(detached);
        try (Scope.Entry entry = detached.enter()) {
            detached.close();
            assertThatThrownBy(() -> Scope.current().allocate(1)).hasMessage("allocate: scope 'model' is closed");
        }
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker") // The scope closes it.
    void anAdoptedArenaIsChargedAndClosedWithTheScope() {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(1000);
        try (Scope scope = Scope.open(budget);
                Arena confined = Arena.ofConfined()) {
            scope.adopt(arena, segment);
            assertThat(budget.live()).isEqualTo(1000);
            assertThatThrownBy(() -> scope.adopt(arena, segment.asSlice(8))).hasMessageContaining("has an owner");
            assertThatThrownBy(() -> scope.adopt(confined, confined.allocate(8)))
                    .hasMessageContaining("Arena.ofShared()");
            assertThatThrownBy(() -> scope.adopt(confined, segment)).hasMessageContaining("from that arena");
        }
        assertThat(arena.scope().isAlive()).isFalse();
    }

    @Test
    void aLibrarysMemoryIsReleasedOnceWhenItsLastScopeEndsOrRefusesIt() {
        int[] released = {0};
        try (Arena library = Arena.ofShared()) {
            MemorySegment kept;
            try (Scope outer = Scope.open(budget)) {
                try (Scope inner = Scope.open()) {
                    kept = inner.keep(inner.adopt(library.allocate(1024, 64), () -> released[0]++));
                }
                kept.fill((byte) 1);
                assertThat(budget.live()).isEqualTo(1024);
                assertThat(released).containsExactly(0);
                assertThatThrownBy(() -> outer.adopt(MemorySegment.ofArray(new byte[8]), () -> released[0] += 10))
                        .hasMessageContaining("must be native");
            }
            assertThat(released).containsExactly(11);
            assertThat(kept.scope().isAlive()).isFalse();
        }
    }
}
