package io.chagres.tools.flamegraph;

import io.chagres.memory.internal.Sizes;
import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Turns Flight Recorder files into a page of flame graphs. */
@Command(
        name = "flamegraph",
        description = "Draws the CPU time, native calls and allocation in Flight Recorder files as one HTML page.",
        footer = {
            "%nRecord with the JVM option -XX:StartFlightRecording:settings=profile,filename=app.jfr",
            "%nExamples:",
            "  chagres flamegraph app.jfr",
            "  chagres flamegraph recordings/ -o job.html       all executors of a Spark job together",
            "  chagres flamegraph recordings/ --by-file --only 'TaskRunner'"
        })
public final class FlameGraphCommand extends Subcommand {
    @Parameters(
            arity = "1..*",
            paramLabel = "RECORDING",
            description = "A recording, or a folder whose .jfr files are all read, at any depth.")
    private List<Path> inputs = List.of();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The page to write (flamegraph.html).")
    private Path output = Path.of("flamegraph.html");

    @Option(
            names = "--by-file",
            description = "Keeps the recordings apart, side by side. By default they are added up.")
    private boolean byFile;

    @Option(names = "--only", paramLabel = "REGEX", description = "Keeps only the stacks in which a frame has a match.")
    private @Nullable Pattern only;

    /** @param named whether the user named this file, and not only its folder */
    private record Recording(Path file, boolean named) {}

    @Override
    protected int run() {
        if (isRecording(output) || Files.isDirectory(output)) {
            throw new IllegalArgumentException("-o " + output + " must name the HTML file to write");
        }
        try {
            return draw(find());
        } catch (IOException | UncheckedIOException e) {
            return fail(ExitCodes.FAILED, describe(e));
        }
    }

    private static boolean isRecording(Path file) {
        return file.toString().toLowerCase(Locale.ROOT).endsWith(".jfr");
    }

    /** Each file once, however often it is named. */
    private List<Recording> find() throws IOException {
        Map<Path, Recording> found = new LinkedHashMap<>();
        for (Path input : inputs) {
            if (!Files.exists(input)) {
                throw new IllegalArgumentException(input + " does not exist");
            }
            List<Path> files = Files.isDirectory(input) ? recordingsIn(input) : List.of(input);
            for (Path file : files) {
                found.putIfAbsent(file.toRealPath(), new Recording(file, file.equals(input)));
            }
        }
        if (Files.exists(output) && found.containsKey(output.toRealPath())) {
            throw new IllegalArgumentException("-o " + output + " would replace a recording");
        }
        return List.copyOf(found.values());
    }

    private static List<Path> recordingsIn(Path folder) throws IOException {
        // The dot makes the walk enter a folder that is a symbolic link.
        try (Stream<Path> files = Files.walk(folder.resolve("."))) {
            List<Path> recordings = files.filter(file -> isRecording(file) && Files.isRegularFile(file))
                    .map(file -> folder.resolve(folder.resolve(".").relativize(file)))
                    .sorted()
                    .toList();
            if (recordings.isEmpty()) {
                throw new IllegalArgumentException(folder + " holds no .jfr file");
            }
            return recordings;
        } catch (UncheckedIOException | AccessDeniedException e) {
            throw new IOException("cannot search " + folder + ": " + e, e);
        }
    }

    private int draw(List<Recording> recordings) throws IOException {
        Page page = new Page();
        List<String> read = new ArrayList<>();
        List<String> skipped = new ArrayList<>();
        for (Recording recording : recordings) {
            try {
                add(page, Profile.read(recording.file), recording.file);
                read.add(recording.file.toString());
            } catch (IOException e) {
                String problem = "cannot read " + recording.file + " as a recording: " + describe(e)
                        + ". A JVM writes its file when it exits, and one that is killed leaves it empty.";
                if (recording.named) {
                    throw new IOException(problem, e);
                }
                progress("Left out: " + problem);
                skipped.add(recording.file.toString());
            }
        }
        if (page.isEmpty()) {
            throw new IOException(
                    only == null
                            ? "the recordings have no samples. Record with settings=profile."
                            : "no stack has a frame that matches --only " + only);
        }
        write(page);
        report(page, read, skipped);
        return ExitCodes.OK;
    }

    private void add(Page page, Profile profile, Path file) {
        for (Graph graph : Graph.values()) {
            profile.stacks(graph).forEach((stack, weight) -> {
                if (weight > 0 && stack.stream().anyMatch(this::isWanted)) {
                    List<Profile.Frame> frames = new ArrayList<>(stack);
                    if (byFile) {
                        frames.addFirst(new Profile.Frame(file.toString(), Profile.Kind.LABEL));
                    }
                    page.add(graph, frames, weight);
                }
            });
        }
    }

    private boolean isWanted(Profile.Frame frame) {
        return only == null || only.matcher(frame.name()).find();
    }

    private void write(Page page) throws IOException {
        try {
            Files.writeString(output, page.html());
        } catch (IOException e) {
            throw new IOException("cannot write " + output + ": " + e, e);
        }
    }

    private void report(Page page, List<String> read, List<String> skipped) {
        Map<String, Object> result = Json.object("page", output, "recordings", read, "skipped", skipped);
        for (Graph graph : Graph.values()) {
            long total = page.total(graph);
            print(format(
                    "%-32s %s", graph.title, graph.unit.equals("bytes") ? Sizes.format(total) : total + " samples"));
            result.put(graph.id, total);
        }
        print("Wrote " + output + " from " + read.size() + (read.size() == 1 ? " recording" : " recordings"));
        printJson(result);
    }
}
