package io.chagres.verbs.internal;

/** Argument checks whose messages give the numbers. They allocate only to throw. */
public final class Checks {
    private Checks() {}

    public static void range(String operation, String what, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(
                    operation + ": " + what + " " + value + " is not between " + least + " and " + most);
        }
    }

    public static void bounds(String operation, String what, long offset, long bytes, long limit) {
        if ((offset | bytes) < 0 || bytes > limit - offset) {
            throw new IndexOutOfBoundsException(operation + ": " + bytes + " bytes at offset " + offset
                    + " do not fit in " + what + " of " + limit + " bytes");
        }
    }

    /** Keys with the top bit set are privileged, and in a request stand for the sender's own. */
    public static void queueKey(String operation, int key) {
        range(operation, "queueKey", key, 0, Integer.MAX_VALUE);
    }

    public static void mtu(String operation, int bytes) {
        if (bytes < 256 || bytes > 4096 || Integer.bitCount(bytes) != 1) {
            throw new IllegalArgumentException(operation + ": MTU " + bytes + " is not 256, 512, 1024, 2048 or 4096");
        }
    }
}
