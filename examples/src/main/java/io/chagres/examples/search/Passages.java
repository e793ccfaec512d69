package io.chagres.examples.search;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Cuts text and Markdown files into paragraphs, list items and table rows. */
public final class Passages {
    private static final int FEWEST_WORDS = 3;

    /** The place is a file and a line, such as {@code memory.md:12}. */
    public record Passage(String place, String text) {}

    private Passages() {}

    /** Of one file, or of every {@code .md} and {@code .txt} file below a folder. They must be UTF-8. */
    public static List<Passage> read(Path source) throws IOException {
        if (!Files.exists(source)) {
            throw new IOException("there is no file or folder " + source);
        }
        if (!Files.isDirectory(source)) {
            return read(source, String.valueOf(source.getFileName()));
        }
        List<Passage> passages = new ArrayList<>();
        Path folder = source.toRealPath();
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                if (file.toString().matches("(?i).*\\.(md|txt)")) {
                    passages.addAll(read(file, folder.relativize(file).toString()));
                }
            }
        }
        return passages;
    }

    private static List<Passage> read(Path file, String name) throws IOException {
        List<String> lines;
        try {
            lines = Files.readString(file)
                    .replace("\ufeff", "")
                    .lines()
                    .map(String::strip)
                    .toList();
        } catch (CharacterCodingException e) {
            throw new IOException(file + " is not UTF-8 text; save it as that");
        }
        List<Passage> passages = new ArrayList<>();
        for (int start = 0, end; start < lines.size(); start = end) {
            end = start + 1;
            while (end < lines.size()
                    && !lines.get(start).isEmpty()
                    && !lines.get(end).matches("|\\|.*|[-*] .*")) {
                end++;
            }
            String text = String.join(" ", lines.subList(start, end));
            // The length is for scripts that have no spaces.
            if (text.split("\\s+", -1).length >= FEWEST_WORDS
                    || text.codePoints().filter(Character::isLetter).count() > 12) {
                passages.add(new Passage(name + ":" + (start + 1), text));
            }
        }
        return passages;
    }
}
