package io.chagres.tools.flamegraph;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.testing.Child;
import io.chagres.tools.Invocation;
import io.chagres.tools.cli.ExitCodes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import one.convert.Arguments;
import one.convert.FlameGraph;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a real recording of a JVM that multiplies matrices and allocates. */
class FlameGraphTest {
    private static final String BUDGET = "</script><!--\"a'\n&amp;";

    private static Path recording;

    @TempDir
    private Path folder;

    @BeforeAll
    static void record(@TempDir Path shared) {
        recording = shared.resolve("app.jfr");
        List<String> flags = List.of("-XX:StartFlightRecording:settings=profile,filename=" + recording);
        Child.run(Duration.ofMinutes(2), Child.java(flags, Work.class)).ok();
    }

    static final class Work {
        static volatile long[] garbage = {};

        private Work() {}

        static void main() {
            try (Scope scope = Scope.open(Budget.root().child(BUDGET, 1 << 30))) {
                reserve(scope);
            }
            Tensor matrix = Tensor.zeros(DType.FLOAT32, 400, 400);
            multiply(matrix);
            repeatForASecond(() -> multiply(matrix));
            repeatForASecond(Work::litter);
        }

        private static void repeatForASecond(Runnable work) {
            for (long start = System.nanoTime(); System.nanoTime() - start < 1_000_000_000; ) {
                work.run();
            }
        }

        private static void reserve(Scope scope) {
            scope.allocate(3 << 20);
        }

        private static void multiply(Tensor matrix) {
            try (Scope scope = Scope.open()) {
                matrix.matmul(matrix);
            }
        }

        private static void litter() {
            long[] numbers = new long[1000];
            Arrays.setAll(numbers, i -> (long) Math.sqrt(i));
            garbage = numbers;
        }
    }

    private Invocation draw(String arguments) {
        return new Invocation("flamegraph -o " + folder.resolve("page.html") + " " + arguments);
    }

    private String document(Graph graph) throws IOException {
        Matcher frame = Pattern.compile("<iframe id=\"" + graph.id + "\"[^>]*? srcdoc=\"([^\"]*)\"")
                .matcher(Files.readString(folder.resolve("page.html")));
        assertThat(frame.find()).as(graph.title).isTrue();
        return frame.group(1).replace("&quot;", "\"").replace("&amp;", "&");
    }

    /** A line for each stack in the page, with its weight. */
    private List<String> stacks(Graph graph) throws IOException {
        FlameGraph parsed = new FlameGraph(new Arguments("-o", "collapsed"));
        parsed.parseHtml(new StringReader(document(graph)));
        ByteArrayOutputStream lines = new ByteArrayOutputStream();
        parsed.dump(lines);
        return lines.toString(UTF_8).replace("_[j]", "").lines().toList();
    }

    @Test
    void showsJavaNativeCallsAndBothKindsOfAllocation() throws IOException {
        assertThat(draw(recording.toString()).ends(0)).contains("from 1 recording");
        assertThat(stacks(Graph.CPU)).anyMatch(stack -> stack.contains("Work.repeatForASecond;"));
        assertThat(stacks(Graph.NATIVE_CALLS))
                .anyMatch(stack -> stack.matches(".*Work.multiply;.*Tensor.matmul;.*cblas_h.cblas_sgemm.*"));
        assertThat(stacks(Graph.HEAP_ALLOCATION)).anyMatch(stack -> stack.contains("Work.litter;long[] "));
        assertThat(stacks(Graph.NATIVE_ALLOCATION))
                .anyMatch(stack -> stack.matches(".*Work.reserve;.*, from the system 3145728"));
        assertThat(document(Graph.NATIVE_ALLOCATION)).contains("' bytes'");
    }

    @Test
    void aNameStaysText() throws IOException {
        draw(recording.toString()).ends(0);
        assertThat(document(Graph.NATIVE_ALLOCATION).split("</script>|<!--"))
                .hasSameSizeAs(document(Graph.CPU).split("</script>|<!--"));
        assertThat(stacks(Graph.NATIVE_ALLOCATION)).anyMatch(stack -> stack.contains("<_script><_--\"a'_&amp;,"));
    }

    @Test
    void aFoldersRecordingsAddUpOnceEachAndAKilledJvmsIsLeftOut() throws IOException {
        Path executors = Files.createDirectories(folder.resolve("job/executors"));
        Files.copy(recording, executors.resolve("0.jfr"));
        Files.copy(recording, executors.resolve("1.JFR"));
        Files.createFile(executors.resolve("2.jfr"));
        Path link = Files.createSymbolicLink(folder.resolve("link"), executors.getParent());
        String only = " --only Work.reserve --json";
        assertThat(draw(link + " " + executors.resolve("0.jfr") + only).ends(0))
                .contains("\"nativeAllocation\": 6291456", "\"skipped\": [\"" + link + "/executors/2.jfr\"]");
        assertThat(stacks(Graph.NATIVE_ALLOCATION)).singleElement().asString().endsWith(" 6291456");
        draw(executors + " --by-file" + only).ends(0);
        assertThat(stacks(Graph.NATIVE_ALLOCATION)).hasSize(2).anyMatch(stack -> stack.contains("executors_0.jfr;"));
    }

    @Test
    void badInputIsNamedAndNothingIsWritten() throws IOException {
        assertThat(draw(folder.toString()).fails(ExitCodes.USAGE)).contains("holds no .jfr file");
        byte[] whole = Files.readAllBytes(recording);
        for (byte[] damaged : List.of(new byte[0], "text".repeat(99).getBytes(UTF_8), Arrays.copyOf(whole, 9999))) {
            Path file = Files.write(folder.resolve("bad.jfr"), damaged);
            assertThat(draw(file.toString()).fails(ExitCodes.FAILED))
                    .contains("cannot read " + file)
                    .hasLineCount(1);
        }
        assertThat(draw(recording + " --only NoSuchFrame").fails(ExitCodes.FAILED))
                .contains("no stack has a frame");
        assertThat(folder.resolve("page.html")).doesNotExist();

        Path unusual = Files.write(folder.resolve("recording"), whole);
        assertThat(new Invocation("flamegraph " + unusual + " -o " + unusual).fails(ExitCodes.USAGE))
                .contains("would replace a recording");
        assertThat(unusual).hasBinaryContent(whole);
    }
}
