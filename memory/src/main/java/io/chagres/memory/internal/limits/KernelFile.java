package io.chagres.memory.internal.limits;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;

/** A text file of /proc or of a cgroup. One that is missing or cannot be read has no lines. */
public record KernelFile(List<String> lines) {
    public static final long ABSENT = -1;

    public static KernelFile read(Path file) {
        try (InputStream in = new FileInputStream(file.toFile())) { // A channel would fail on an interrupt.
            return new KernelFile(new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .toList());
        } catch (IOException e) {
            return new KernelFile(List.of());
        }
    }

    /** The number that the file starts with; {@link #ABSENT} if there is none, as for "max". */
    public long bytes() {
        return lines.isEmpty() ? ABSENT : parse(lines.getFirst());
    }

    /** The first number after a key that starts a line, in bytes; {@link #ABSENT} if there is none, as for "unlimited". */
    public long bytes(String key) {
        return parse(value(key));
    }

    /** An amount in use, for which absent means none. */
    public long size(String key) {
        return Math.max(0, bytes(key));
    }

    /** The rest of the line that starts with a key; empty if there is none. */
    public String value(String key) {
        for (String line : lines) {
            if (line.startsWith(key) && line.length() > key.length() && line.charAt(key.length()) <= ' ') {
                return line.substring(key.length()).strip();
            }
        }
        return "";
    }

    private static long parse(String text) {
        int digits = 0;
        while (digits < text.length() && Character.isDigit(text.charAt(digits))) {
            digits++;
        }
        // Nineteen digits are how cgroup v1 says "no limit".
        return digits == 0 || digits > 18
                ? ABSENT
                : Long.parseLong(text, 0, digits, 10) * (text.endsWith(" kB") ? 1024 : 1);
    }
}
