package io.chagres.memory.internal;

/** Memory was refused. It is checked, so that the public API cannot forget to turn it into its own exception. */
public final class AllocationRefusedException extends Exception {
    private static final long serialVersionUID = 1L;

    public AllocationRefusedException(String message) {
        super(message, null, false, false);
    }
}
