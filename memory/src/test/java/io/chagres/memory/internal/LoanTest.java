package io.chagres.memory.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LoanTest {
    private final Budget budget = Budget.root().child("test", 1 << 20);

    @AfterEach
    void nothingLeaked() {
        budget.close();
    }

    @Test
    void memoryOnLoanOutlivesItsScopeAndIsNotReused() {
        MemorySegment segment;
        Loan loan;
        try (Scope scope = Scope.open(budget)) {
            segment = scope.allocate(128);
            segment.set(JAVA_LONG, 64, 42);
            loan = Loan.of(segment.asSlice(64));
        }
        assertThat(segment.scope().isAlive()).isFalse();
        assertThat(budget.live()).isEqualTo(128);
        try (Scope scope = Scope.open(budget)) {
            assertThat(scope.allocate(128).address()).isNotEqualTo(segment.address());
        }
        assertThat(CompletableFuture.supplyAsync(() -> loan.segment().get(JAVA_LONG, 0))
                        .join())
                .isEqualTo(42);
        loan.close();
        loan.close();
        assertThat(budget.live()).isZero();
    }

    @Test
    void checksOwnerThreadAndLiveness() {
        MemorySegment segment;
        try (Scope scope = Scope.open(budget);
                Arena arena = Arena.ofConfined()) {
            segment = scope.allocate(8);
            assertThatThrownBy(CompletableFuture.runAsync(() -> Loan.of(segment))::join)
                    .hasCauseInstanceOf(WrongThreadException.class);
            assertThatThrownBy(() -> Loan.of(arena.allocate(8))).hasMessageContaining("foreign memory");
            assertThat(Loan.tryOf(MemorySegment.ofArray(new byte[8]))).isNull();
            try (Loan loan = Loan.of(segment.asReadOnly())) {
                assertThat(loan.segment().isReadOnly()).isTrue();
            }
        }
        assertThatThrownBy(() -> Loan.tryOf(segment)).hasMessageContaining("scope is closed");
    }

    @Test
    void aLoanRacingWithCloseNeverSeesTheNextOwnersData() {
        record Stamped(MemorySegment segment, long stamp) {}
        AtomicReference<Stamped> latest = new AtomicReference<>();
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> borrower = CompletableFuture.runAsync(() -> {
            while (!done.get()) {
                Stamped stamped = latest.get();
                try (Loan loan = stamped == null ? null : Loan.of(stamped.segment)) {
                    if (loan != null) {
                        assertThat(loan.segment().get(JAVA_LONG, 0)).isEqualTo(stamped.stamp);
                    }
                } catch (IllegalStateException closed) {
                    assertThat(stamped.segment.scope().isAlive()).isFalse();
                }
            }
        });
        for (long stamp = 0; stamp < 2000; stamp++) {
            try (Scope scope = Scope.openDetached("race", budget)) {
                latest.set(new Stamped(scope.allocateFrom(JAVA_LONG, stamp), stamp));
            }
        }
        done.set(true);
        borrower.join();
    }
}
