package io.chagres.memory;

import io.chagres.memory.internal.AllocationRefusedException;

/** Native memory was refused, by a budget or by the operating system. Nothing was allocated. */
public final class BudgetExceededException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BudgetExceededException(String message) {
        super(message);
    }

    BudgetExceededException(AllocationRefusedException refusal) {
        super(refusal.getMessage());
    }
}
