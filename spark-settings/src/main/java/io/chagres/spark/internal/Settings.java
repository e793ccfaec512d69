package io.chagres.spark.internal;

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
 * @param port where an executor or a rank first tries to listen; 0 for any free port
 * @param nativeMemory the cap on one executor's buffers and connections
 * @param report where the driver writes JSON at its exit
 */
public record Settings(
        Transport transport,
        int port,
        long nativeMemory,
        Duration timeout,
        Rdma rdma,
        boolean enabled,
        boolean sqlEnabled,
        @Nullable String report) {
    public static final String ENABLED = "spark.chagres.enabled";
    public static final String SQL_ENABLED = "spark.chagres.sql.enabled";
    private static final String PREFIX = "spark.chagres.";
    /** These belong to chagres-spark-ml. */
    private static final String FUNCTIONS = PREFIX + "function.";

    private static final List<String> NAMES = List.of(
            "transport",
            "enabled",
            "sql.enabled",
            "report",
            "port",
            "nativeMemory",
            "timeout",
            "device",
            "pinnedMemory",
            "trafficClass",
            "serviceLevel",
            "partitionKey",
            "ackTimeout",
            "retries");
    private static final List<String> WIRE_ENCRYPTION =
            List.of("spark.network.crypto.enabled", "spark.authenticate.enableSaslEncryption", "spark.ssl.rpc.enabled");
    private static final long MIB = 1 << 20;

    /** How blocks and gradients get from one executor to another. */
    public enum Transport {
        AUTO,
        VERBS,
        TCP;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** What only RDMA uses. Null leaves the choice to the transport. */
    public record Rdma(
            @Nullable String device,
            @Nullable Long pinnedMemory,
            int trafficClass,
            int serviceLevel,
            int partitionKey,
            @Nullable Duration ackTimeout,
            int retries) {}

    /** Throws {@link IllegalArgumentException}, naming the setting, if one is unknown or wrong. */
    public static Settings read(SparkConf conf) {
        Map<String, String> given = given(conf);
        String pinned = given.get("pinnedMemory");
        String ackTimeout = given.get("ackTimeout");
        return new Settings(
                transport(given.getOrDefault("transport", "auto")),
                whole(given, "port", 0, 0xFFFF),
                size("nativeMemory", given.getOrDefault("nativeMemory", "64m"), 8),
                time("timeout", given.getOrDefault("timeout", conf.get("spark.network.timeout", "120s"))),
                new Rdma(
                        given.get("device"),
                        pinned == null ? null : size("pinnedMemory", pinned, 1),
                        whole(given, "trafficClass", 0, 255),
                        whole(given, "serviceLevel", 0, 15),
                        whole(given, "partitionKey", 0, 0xFFFF),
                        ackTimeout == null ? null : time("ackTimeout", ackTimeout),
                        whole(given, "retries", 7, 7)),
                flag("enabled", given.getOrDefault("enabled", "true")),
                flag("sql.enabled", given.getOrDefault("sql.enabled", "true")),
                given.get("report"));
    }

    /** Why nothing may cross our transport, which does not encrypt; null if it may be used. */
    public static @Nullable String whyNoTransport(SparkConf conf) {
        return WIRE_ENCRYPTION.stream()
                .filter(key -> SparkOptions.flag(conf, key, false))
                .map(key -> key + " is set and Chagres does not encrypt")
                .findFirst()
                .orElse(null);
    }

    /** Whether a shuffle is ours. The thread that makes it may have a local property, which then decides. */
    public boolean isEnabled(@Nullable String localProperty) {
        return localProperty == null ? enabled : flag("enabled", localProperty.strip());
    }

    /** Whether SQL's operators are ours. A session may have a value of its own, which then decides. */
    public boolean isSqlEnabled(@Nullable String inSession) {
        return inSession == null ? sqlEnabled : flag("sql.enabled", inSession.strip());
    }

    private static boolean flag(String name, String value) {
        return SparkOptions.parseFlag(PREFIX + name, value);
    }

    private static Map<String, String> given(SparkConf conf) {
        Map<String, String> given = new HashMap<>();
        for (Tuple2<String, String> setting : conf.getAll()) {
            String key = setting._1();
            if (!key.regionMatches(true, 0, PREFIX, 0, PREFIX.length())
                    || key.regionMatches(true, 0, FUNCTIONS, 0, FUNCTIONS.length())) {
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

    private static int whole(Map<String, String> given, String name, int byDefault, int most) {
        ToLongFunction<String> parser = text -> {
            boolean hex = text.regionMatches(true, 0, "0x", 0, 2);
            long number = hex ? Long.parseLong(text.substring(2), 16) : Long.parseLong(text);
            return number > most ? -1 : number;
        };
        String value = given.getOrDefault(name, Integer.toString(byDefault));
        return (int) number(name, value, parser, 0, "a whole number from 0 to " + most);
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
