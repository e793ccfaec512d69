package io.chagres.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.testing.Child;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BudgetTest {
    @Test
    void aRefusalNamesTheFullBudgetAndChargesNothing() {
        try (Budget job = Budget.root().child("job", 1 << 20);
                Budget cache = job.child("cache", 1 << 30);
                Budget step = job.child("step", 1 << 30);
                Budget.Reservation held = cache.reserve(768 << 10);
                Scope scope = Scope.open(step)) {
            assertThatThrownBy(() -> scope.allocate(512 << 10))
                    .isInstanceOf(BudgetExceededException.class)
                    .hasMessage("allocate: cannot take 512 KiB from budget 'job' (768 KiB of 1 MiB in use); its"
                            + " largest parts are 'cache' 768 KiB; the largest owners are reservations 768 KiB."
                            + " Close scopes sooner or raise that budget.");
            assertThat(step.live()).isZero();
            assertThat(step.peak()).isZero();
            scope.allocate(256 << 10);
            assertThat(job.live()).isEqualTo(job.limit());
        }
    }

    @Test
    void closingIsTheLeakCheck() {
        Budget budget = Budget.root().child("leaky", 1 << 20);
        Scope scope = Scope.open(budget);
        scope.allocate(2048);
        assertThatThrownBy(budget::close).hasMessageContaining("'leaky' still has 2 KiB live");
        assertThatThrownBy(() -> scope.allocate(1)).hasMessageContaining("closed");
        scope.close();
        budget.close();
        assertThat(budget.peak()).isEqualTo(2048);
        assertThatThrownBy(Budget.root()::close).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void garbageAndThePoolMakeRoomUnderTheRootLimit() {
        assertThat(withLimit("64M").ok()).contains("refused after 16, pooled 0").contains("-Dchagres.memory.limit");
    }

    @Test
    void aBadLimitIsNamed() {
        Child.Result result = withLimit("lots");
        assertThat(result.exitCode()).isNotZero();
        assertThat(result.output()).contains("chagres.memory.limit: 'lots' is not a size");
    }

    private static Child.Result withLimit(String limit) {
        return Child.run(Duration.ofMinutes(2), Child.java(List.of("-Dchagres.memory.limit=" + limit), Churn.class));
    }

    /** Drops five times the limit outside any scope, then holds on to memory until it is refused. */
    static final class Churn {
        private Churn() {}

        static void main() {
            for (int i = 0; i < 100; i++) {
                Scope.current().allocate(3 << 20);
                if (Budget.root().live() + Budget.poolSize() > Budget.root().limit() + (8 << 20)) {
                    throw new AssertionError(Budget.root() + ", pooled " + Budget.poolSize());
                }
            }
            List<MemorySegment> held = new ArrayList<>();
            try {
                while (true) {
                    held.add(Scope.current().allocate(4 << 20));
                }
            } catch (BudgetExceededException e) {
                System.out.println("refused after " + held.size() + ", pooled " + Budget.poolSize() + ": " + e);
            }
        }
    }
}
