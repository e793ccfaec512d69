package io.chagres.ffi.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compares the bindings with what C compilers make of the installed headers. */
class LayoutTest {
    private static final String X86 = "x86_64-linux-gnu-gcc";
    private static final String ARM = "aarch64-linux-gnu-gcc";

    @TempDir
    Path folder;

    @Test
    void everyGeneratedStructIsAsGccSaysOnX86() throws Exception {
        Map<String, Long> facts = compiledWith(X86, GeneratedFacts::all);
        assertThat(facts).containsKeys("sizeof(struct ibv_wc)", "offsetof(struct rdma_cm_id, route)");
    }

    @Test
    void allThatWeUseIsAsGccSaysOnX86() throws Exception {
        Map<String, Long> facts = compiledWith(X86, GeneratedFacts::used);
        assertThat(facts).containsKeys("offsetof(struct ibv_context_ops, poll_cq)", "sizeof(struct ibv_sge)", "EAGAIN");
    }

    @Test
    void allThatWeUseIsTheSameOnArmThoughItsMutexIsLarger() throws Exception {
        compiledWith(ARM, GeneratedFacts::used);
        String size = "sizeof(struct ibv_qp)";
        assertThat(compile(ARM, List.of(size)).get(size))
                .as("the probe does see a difference where there is one")
                .isEqualTo(GeneratedFacts.all().get(size) + 8);
    }

    @Test
    @SuppressWarnings("EnumOrdinal") // The order is what is tested.
    void eventTypesAreInTheOrderOfC() throws Exception {
        compiledWith(X86, () -> {
            Map<String, Long> facts = new TreeMap<>();
            Stream.of(RdmaCmId.EventType.values())
                    .filter(type -> type != RdmaCmId.EventType.OTHER)
                    .forEach(type -> facts.put("RDMA_CM_EVENT_" + type, (long) type.ordinal()));
            return facts;
        });
    }

    private Map<String, Long> compiledWith(String compiler, Callable<Map<String, Long>> beliefs) throws Exception {
        String packages = compiler.equals(ARM) ? "gcc-aarch64-linux-gnu, libc6-dev-arm64-cross" : "gcc";
        Project.require(isInstalled(compiler), "the layout test needs " + compiler + " (Debian: " + packages + ")");
        Project.require(
                Files.exists(Path.of("/usr/include/infiniband/verbs.h"))
                        && Files.exists(Path.of("/usr/include/rdma/rdma_cma.h")),
                "the layout test needs the headers of rdma-core (Debian: libibverbs-dev, librdmacm-dev)");
        Map<String, Long> facts = beliefs.call();
        assertThat(facts).containsExactlyInAnyOrderEntriesOf(compile(compiler, List.copyOf(facts.keySet())));
        System.out.println(compiler + " agrees on " + facts.size() + " sizes, offsets and constants");
        return facts;
    }

    private static boolean isInstalled(String program) {
        return Pattern.compile(":")
                .splitAsStream(System.getenv("PATH"))
                .anyMatch(bin -> Files.isExecutable(Path.of(bin, program)));
    }

    private Map<String, Long> compile(String compiler, List<String> expressions) throws IOException {
        StringBuilder source = new StringBuilder();
        for (int i = 0; i < expressions.size(); i++) {
            source.append("FACT(" + i + ", " + expressions.get(i) + ")\n");
        }
        Files.writeString(folder.resolve("facts.inc"), source);
        String probe = Project.root().resolve("native-build/layout/probe.c").toString();
        String assembly = Child.run(Duration.ofMinutes(1), List.of(compiler, "-S", "-I" + folder, "-o", "-", probe))
                .ok();
        Map<String, Long> values = new TreeMap<>();
        Pattern.compile("FACT (\\d+) (-?\\d+)")
                .matcher(assembly)
                .results()
                .forEach(fact ->
                        values.put(expressions.get(Integer.parseInt(fact.group(1))), Long.parseLong(fact.group(2))));
        return values;
    }
}
