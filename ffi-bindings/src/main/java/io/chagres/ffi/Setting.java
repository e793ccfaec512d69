package io.chagres.ffi;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** The value of a system property or an environment variable, with the name under which it was found. */
public record Setting(String name, String value) {
    /** Names match in any case, and the property wins. */
    public static @Nullable Setting find(
            Properties properties, String property, Map<String, String> environment, String variable) {
        for (String name : properties.stringPropertyNames()) {
            String value = properties.getProperty(name, "");
            if (name.equalsIgnoreCase(property) && !value.isBlank()) {
                return new Setting(name, value.strip());
            }
        }
        for (Map.Entry<String, String> entry : environment.entrySet()) {
            if (entry.getKey().equalsIgnoreCase(variable) && !entry.getValue().isBlank()) {
                return new Setting(entry.getKey(), entry.getValue().strip());
            }
        }
        return null;
    }

    public IllegalArgumentException refuse(String expected) {
        return new IllegalArgumentException(name + ": unknown value '" + value + "'. Use " + expected + ".");
    }

    public Path path() {
        try {
            return Path.of(value).toAbsolutePath();
        } catch (InvalidPathException e) {
            throw refuse("a valid path");
        }
    }
}
