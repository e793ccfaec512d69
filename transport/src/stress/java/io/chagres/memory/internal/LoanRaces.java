package io.chagres.memory.internal;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import java.lang.foreign.MemorySegment;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.J_Result;
import org.openjdk.jcstress.infra.results.ZJ_Result;

/** Loans against each other, and against the end of their scope. */
public final class LoanRaces {
    private LoanRaces() {}

    @JCStressTest
    @State
    @Outcome(id = "true, 64", expect = Expect.ACCEPTABLE, desc = "The loan came first, and keeps the memory.")
    @Outcome(id = "false, 0", expect = Expect.ACCEPTABLE, desc = "The scope closed first, and the loan is refused.")
    public static class AgainstClosing {
        private final Budget budget = Budget.root().child("race", 64);
        private final Scope scope = Scope.openDetached("race", budget);
        private final MemorySegment bytes = scope.allocate(64);
        private Loan loan;

        @Actor
        public void borrower() {
            try {
                loan = Loan.of(bytes);
            } catch (IllegalStateException closed) {
                loan = null;
            }
        }

        @Actor
        public void owner() {
            scope.close();
        }

        @Arbiter
        public void count(ZJ_Result result) {
            result.r1 = loan != null;
            result.r2 = budget.live();
            if (loan != null) {
                loan.close();
            }
            budget.close();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "64", expect = Expect.ACCEPTABLE, desc = "A loan that two threads close ends once.")
    public static class ClosedTwice {
        private final Budget budget = Budget.root().child("race", 64);
        private final Loan contested;
        private final Loan other;

        public ClosedTwice() {
            try (Scope scope = Scope.open(budget)) {
                MemorySegment bytes = scope.allocate(64);
                contested = Loan.of(bytes);
                other = Loan.of(bytes);
            }
        }

        @Actor
        public void first() {
            contested.close();
        }

        @Actor
        public void second() {
            contested.close();
        }

        @Arbiter
        public void count(J_Result result) {
            result.r1 = budget.live();
            other.close();
            budget.close();
        }
    }
}
