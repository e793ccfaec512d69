package io.chagres.collectives;

import java.net.InetSocketAddress;
import java.util.Map;

/** Where a launcher's variables say that this process belongs. */
record Environment(int rank, int size, InetSocketAddress master) {
    static final String SECRET = "CHAGRES_SECRET";

    static Environment of(Map<String, String> variables) {
        int size = number(variables, "WORLD_SIZE", 1, Hello.MOST_RANKS);
        int rank = number(variables, "RANK", 0, size - 1);
        String host = text(variables, "MASTER_ADDR");
        InetSocketAddress master = new InetSocketAddress(host, number(variables, "MASTER_PORT", 1, 65535));
        if (master.isUnresolved()) {
            throw new IllegalStateException("join: MASTER_ADDR is '" + host + "', which cannot be resolved");
        }
        return new Environment(rank, size, master);
    }

    private static String text(Map<String, String> variables, String name) {
        String value = variables.get(name);
        if (value == null || value.isBlank()) {
            throw new IllegalStateException(
                    "join: " + name + " is not set. Set RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT.");
        }
        return value.strip();
    }

    private static int number(Map<String, String> variables, String name, int least, int most) {
        String value = text(variables, name);
        int number = value.matches("[0-9]{1,9}") ? Integer.parseInt(value) : -1;
        if (number < least || number > most) {
            throw new IllegalStateException(
                    "join: " + name + " is '" + value + "', which is not a number from " + least + " to " + most);
        }
        return number;
    }
}
