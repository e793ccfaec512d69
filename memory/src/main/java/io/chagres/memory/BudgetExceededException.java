package io.chagres.memory;

/** Native memory was refused, by a budget or by the operating system. Nothing was allocated. */
public final class BudgetExceededException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BudgetExceededException(String message) {
        super(message);
    }
}
