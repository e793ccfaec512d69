package io.chagres.memory.internal;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Byte counts as people write and read them. */
public final class Sizes {
    private static final String UNITS = "KMGTPE";

    private Sizes() {}

    /** Such as "512 B", "64 MiB" or "1.5 GiB". */
    public static String format(long bytes) {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int power = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
        String number = String.format(Locale.ROOT, "%.1f", (double) bytes / (1L << (10 * power)));
        return number.replace(".0", "") + " " + UNITS.charAt(power - 1) + "iB";
    }

    /** Reads such as "1048576", "512k", "64MB" or "2 GiB". Every unit is a power of 1024, as in Spark. */
    public static long parse(String setting, String text) {
        Matcher matcher =
                Pattern.compile("(?i)(\\d{1,18}) *(?:([kmgtp])(?:i?b)?|b)?").matcher(text.strip());
        if (matcher.matches()) {
            long number = Long.parseLong(matcher.group(1));
            String unit = matcher.group(2);
            int shift = unit == null ? 0 : 10 * (1 + UNITS.indexOf(unit.toUpperCase(Locale.ROOT)));
            if (number <= Long.MAX_VALUE >> shift) {
                return number << shift;
            }
        }
        throw new IllegalArgumentException(setting + ": '" + text + "' is not a size such as 512m or 2g");
    }
}
