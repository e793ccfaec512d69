package io.chagres.memory.internal;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;

/** A text file of /proc or of a cgroup. One that is missing or cannot be read has no lines. */
record KernelFile(List<String> lines) {
    static final long ABSENT = -1;

    static KernelFile read(Path file) {
        try (InputStream in = new FileInputStream(file.toFile())) { // A channel would fail on an interrupt.
            return new KernelFile(new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .toList());
        } catch (IOException e) {
            return new KernelFile(List.of());
        }
    }

    /** The number that the file starts with; {@link #ABSENT} if there is none, as for "max". */
    long bytes() {
        return lines.isEmpty() ? ABSENT : parse(lines.getFirst());
    }

    /** The first number after a key that starts a line, in bytes; {@link #ABSENT} if there is none, as for "unlimited". */
    long bytes(String key) {
        for (String line : lines) {
            if (line.startsWith(key) && line.length() > key.length() && line.charAt(key.length()) <= ' ') {
                return parse(line.substring(key.length()).strip());
            }
        }
        return ABSENT;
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
