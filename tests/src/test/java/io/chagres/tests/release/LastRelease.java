package io.chagres.tests.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The sources of the commit that docs/compatibility.md names. */
final class LastRelease {
    static final Path PAGE = Project.root().resolve("docs/compatibility.md");

    private LastRelease() {}

    /** Writes them into a folder, and returns that. */
    static Path exportTo(Path folder) throws IOException {
        Matcher commit = Pattern.compile("`([0-9a-f]{40})`").matcher(Files.readString(PAGE));
        assertThat(commit.find()).as("docs/compatibility.md names a commit").isTrue();
        String export = "set -o pipefail; mkdir -p \"$2\" && git -C \"$0\" archive \"$1\" | tar -x -C \"$2\"";
        Child.run(
                        Duration.ofMinutes(1),
                        List.of("bash", "-c", export, Project.root().toString(), commit.group(1), folder.toString()))
                .ok();
        return folder;
    }

    /** The files below a folder whose path from there matches. */
    static List<Path> files(Path folder, String regex) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> Files.isRegularFile(file)
                            && folder.relativize(file).toString().matches(regex))
                    .toList();
        }
    }
}
