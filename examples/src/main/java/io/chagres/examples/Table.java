package io.chagres.examples;

import java.util.Locale;

/** The demo's results, a label and a line of text each. */
final class Table {
    private Table() {}

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
    static void row(String label, String format, Object... values) {
        String text = String.format(Locale.ROOT, format, values).replace("\n", "\n" + " ".repeat(13));
        System.out.printf("%-12s %s%n", label, text);
    }
}
