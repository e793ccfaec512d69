package io.chagres.benchmarks.tensor;

import io.chagres.memory.Scope;
import io.chagres.tensor.Blas;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Npy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;

/** The commands that start the other libraries. What they need is compiled or resolved here, and not by the build. */
final class Peers {
    static final String C = "C OpenBLAS";
    static final String ND4J = "ND4J";
    static final String NUMPY = "NumPy";
    static final String PYTORCH = "PyTorch";
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private final Path sources;
    private final Path built;

    Peers(Path checkout) throws IOException {
        this.sources = checkout.resolve("benchmarks/src/peers/tensor");
        this.built = Files.createDirectories(checkout.resolve("benchmarks/target/tensor-peers"))
                .toAbsolutePath();
        try (Scope scope = Scope.open()) {
            Tensor values = Tensor.uniform(DType.FLOAT32, new SplittableRandom(1), 2L * Case.SIDE * Case.SIDE);
            Npy.write(Path.of(values()), values.addInPlace(0.5));
        }
    }

    /** The file from whose start every library takes {@code a} and then {@code b}. */
    String values() {
        return built.resolve("values.npy").toString();
    }

    Map<String, List<String>> commands() throws InterruptedException {
        Map<String, List<String>> commands = new LinkedHashMap<>();
        try {
            commands.put(C, c());
        } catch (IOException e) {
            System.out.println(C + " is left out; it needs Linux and cc. " + e.getMessage());
        }
        try {
            commands.put(ND4J, nd4j());
        } catch (IOException e) {
            System.out.println(ND4J + " is left out; it needs mvn and its repository. " + e.getMessage());
        }
        String python = Objects.requireNonNullElse(System.getenv("CHAGRES_BENCH_PYTHON"), "python3");
        commands.put(NUMPY, List.of(python, sources.resolve("peer.py").toString(), "numpy", values()));
        commands.put(PYTORCH, List.of(python, sources.resolve("peer.py").toString(), "torch", values()));
        return commands;
    }

    /** It loads the very files that this JVM has, those that OpenBLAS needs first. */
    private List<String> c() throws IOException, InterruptedException {
        System.out.println("on " + Blas.inUse().version());
        String program = built.resolve("gemm").toString();
        build("cc", "-O2", "-o", program, sources.resolve("gemm.c").toString(), "-ldl");
        List<String> command = new ArrayList<>(List.of(program, values()));
        Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.matches(".*/[^/]*(quadmath|gfortran|blas)[^/]*\\.so[^/]*"))
                .map(line -> line.substring(line.indexOf('/')))
                .distinct()
                .sorted(Comparator.comparingInt(
                        path -> path.matches(".*quadmath[^/]*") ? 0 : path.matches(".*gfortran[^/]*") ? 1 : 2))
                .forEach(command::add);
        return command;
    }

    private List<String> nd4j() throws IOException, InterruptedException {
        Path classPath = built.resolve("nd4j.classpath");
        if (!Files.exists(classPath)) {
            System.out.println("resolving ND4J");
            build(
                    "mvn",
                    "-B",
                    "-q",
                    "-f",
                    sources.resolve("nd4j.pom.xml").toString(),
                    "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath",
                    "-Dmdep.outputFile=" + classPath);
        }
        List<String> command = new ArrayList<>(List.of(
                JAVA,
                "--enable-native-access=ALL-UNNAMED",
                "-Dorg.bytedeco.javacpp.cachedir=" + built.resolve("javacpp"),
                "-cp",
                Files.readString(classPath).strip(),
                sources.resolve("Nd4jPeer.java").toString(),
                values()));
        command.addAll(1, TensorSuite.RESIDENT_HEAP);
        return command;
    }

    private void build(String... command) throws IOException, InterruptedException {
        Path log = built.resolve(command[0] + ".log");
        if (new ProcessBuilder(command)
                        .redirectErrorStream(true)
                        .redirectOutput(log.toFile())
                        .start()
                        .waitFor()
                != 0) {
            throw new IOException(command[0] + " failed; see " + log);
        }
    }
}
