package io.chagres.tests.manual;

import io.chagres.testing.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Java code in a page of the docs or of Javadoc. */
record Sample(Path page, String code) {
    private static final Pattern IN_MARKDOWN = Pattern.compile("(?sm)^```java\n(.*?)^```");
    private static final Pattern IN_JAVADOC =
            Pattern.compile("(?s)\\{@snippet :\n(.*?)\n *\\* \\}\n(?= *\\*(/|\n(?! \\* (void|public) )))");

    static List<Sample> all() {
        List<Sample> samples = new ArrayList<>();
        for (Path page : files("README.md|docs/.*\\.md|[^/]+/src/main/java(17)?/.*\\.java")) {
            (page.toString().endsWith(".md") ? IN_MARKDOWN : IN_JAVADOC)
                    .matcher(read(page))
                    .results()
                    .forEach(
                            match -> samples.add(new Sample(page, match.group(1).replaceAll("(?m)^ +\\*( |$)", ""))));
        }
        return samples;
    }

    /** Those whose path in the checkout matches. */
    static List<Path> files(String regex) {
        Path root = Project.root();
        try (Stream<Path> tops = Files.list(root)) {
            List<Path> files = new ArrayList<>();
            for (Path top : tops.filter(path -> !path.getFileName().toString().matches("\\..*|target"))
                    .toList()) {
                try (Stream<Path> below = Files.walk(Files.exists(top.resolve("src")) ? top.resolve("src") : top)) {
                    below.filter(file -> root.relativize(file).toString().matches(regex))
                            .forEach(files::add);
                }
            }
            return files;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Without comments and layout. */
    static String bare(String code) {
        return code.replaceAll("(?m)(^| )// .*|\\s", "");
    }

    boolean isProgram() {
        return code.contains("void main(");
    }

    /** What the program's comments say that it prints. */
    List<String> promises() {
        return Pattern.compile("// Prints: (.*)")
                .matcher(code)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
