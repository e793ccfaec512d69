package io.chagres.shuffle.internal.entry;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * The {@code spark.chagres.*} settings, checked.
 *
 * @param device an RDMA device, interface or subnet; null for the automatic choice
 * @param nativeMemory the cap on one executor's buffers
 * @param pinnedMemory null for what the memlock limit allows
 */
public record Settings(
        Transport transport,
        @Nullable String device,
        long nativeMemory,
        @Nullable Long pinnedMemory,
        Duration timeout) {
    private static final String PREFIX = "spark.chagres.";
    private static final List<String> NAMES = List.of("transport", "device", "nativeMemory", "pinnedMemory", "timeout");
    private static final long MIB = 1 << 20;

    /** How blocks get from one executor to another. */
    public enum Transport {
        AUTO,
        VERBS,
        TCP;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** Throws {@link IllegalArgumentException}, naming the setting, if one is unknown or wrong. */
    public static Settings read(SparkConf conf) {
        Map<String, String> given = given(conf);
        String pinned = given.get("pinnedMemory");
        return new Settings(
                transport(given.getOrDefault("transport", "auto")),
                given.get("device"),
                size("nativeMemory", given.getOrDefault("nativeMemory", "64m"), 8),
                pinned == null ? null : size("pinnedMemory", pinned, 1),
                time("timeout", given.getOrDefault("timeout", conf.get("spark.network.timeout", "120s"))));
    }

    private static Map<String, String> given(SparkConf conf) {
        Map<String, String> given = new HashMap<>();
        for (Tuple2<String, String> setting : conf.getAll()) {
            String key = setting._1();
            if (!key.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
                continue;
            }
            String name = NAMES.stream()
                    .filter(key.substring(PREFIX.length())::equalsIgnoreCase)
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException("Chagres has no setting " + key + ". After "
                            + PREFIX + " it knows " + String.join(", ", NAMES) + "."));
            String value = setting._2().strip();
            String other = given.put(name, value);
            if (value.isEmpty()) {
                throw wrong(name, value, "a value; leave the setting out for its default");
            }
            if (other != null && !other.equalsIgnoreCase(value)) {
                throw new IllegalArgumentException(PREFIX + name + " is set twice in different letter case, to '"
                        + other + "' and '" + value + "'. Remove one.");
            }
        }
        return given;
    }

    private static Transport transport(String value) {
        for (Transport transport : Transport.values()) {
            if (transport.name().equalsIgnoreCase(value)) {
                return transport;
            }
        }
        throw wrong("transport", value, "auto, verbs or tcp");
    }

    private static long size(String name, String value, long leastMib) {
        String expected = "a size of at least " + leastMib + "m, such as 64m or 1g";
        return number(name, value, JavaUtils::byteStringAsBytes, leastMib * MIB, expected);
    }

    private static Duration time(String name, String value) {
        // A bare number is seconds, as in spark.network.timeout.
        ToLongFunction<String> millis = text -> JavaUtils.timeStringAsMs(text.matches("\\d+") ? text + "s" : text);
        return Duration.ofMillis(number(name, value, millis, 1, "a time above zero, such as 30s or 2min"));
    }

    private static long number(String name, String value, ToLongFunction<String> parser, long least, String expected) {
        long number;
        try {
            number = parser.applyAsLong(value);
        } catch (IllegalArgumentException | ArithmeticException e) {
            number = -1;
        }
        if (number < least) {
            throw wrong(name, value, expected);
        }
        return number;
    }

    private static IllegalArgumentException wrong(String name, String value, String expected) {
        return new IllegalArgumentException(PREFIX + name + " is '" + value + "', but must be " + expected + ".");
    }
}
