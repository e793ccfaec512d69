package io.chagres.tests.support;

import io.chagres.examples.cluster.SparkLine;
import io.chagres.testing.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Other Sparks and JDKs than those of the build, and the tests' drivers compiled for them. */
public final class Lines {
    private static final Path SOURCES = Project.root().resolve("tests/src/test/java");
    private static final Path EXAMPLES = Project.root().resolve("examples/target/classes");
    private static final Path SHUFFLE = Project.root().resolve("shuffle-adapter/target/chagres-shuffle.jar");

    private Lines() {}

    /** The extras are those of {@code bin/spark --with}. A JDK that cannot be had is a missing tool. */
    public static SparkLine find(String spark, int java, String... extras) throws IOException, InterruptedException {
        List<String> options = new ArrayList<>(List.of("--spark", spark, "--java", Integer.toString(java)));
        Stream.of(extras).forEach(extra -> options.addAll(List.of("--with", extra)));
        try {
            return SparkLine.find(Project.root(), options);
        } catch (IOException e) {
            Project.require(!e.getMessage().startsWith("There is no JDK"), e.getMessage());
            throw e;
        }
    }

    /**
     * Compiles classes of the tests, and the ones that they use, for Java 17 and against a line's own jars, as a user
     * would a job. Returns a jar in the folder, which also has the examples' jobs.
     */
    public static Path compile(SparkLine line, Path folder, Class<?>... drivers) throws IOException {
        List<Path> sources = Stream.of(drivers)
                .map(driver -> SOURCES.resolve(driver.getName().replace('.', '/') + ".java"))
                .toList();
        String classes = javac(line, folder, sources).toString();
        Path jar = folder.resolve("drivers.jar");
        Jdk.run("jar", List.of("-cf", jar.toString(), "-C", classes, "io", "-C", EXAMPLES.toString(), "io"));
        return jar;
    }

    /** Compiles a tree of the checkout that needs jars which the build lacks, and returns the classes' folder. */
    public static Path compileAll(SparkLine line, Path folder, String tree) throws IOException {
        try (Stream<Path> files = Files.walk(Project.root().resolve(tree))) {
            return javac(line, folder, files.filter(Files::isRegularFile).toList());
        }
    }

    private static Path javac(SparkLine line, Path folder, List<Path> sources) throws IOException {
        Path classes = Files.createTempDirectory(folder, "classes");
        String classPath = Stream.concat(line.jars().stream(), Stream.of(EXAMPLES, SHUFFLE))
                .map(Path::toString)
                .collect(Collectors.joining(File.pathSeparator));
        List<String> arguments = new ArrayList<>(List.of("--release", "17", "-proc:none", "-nowarn"));
        arguments.addAll(List.of("-d", classes.toString(), "-cp", classPath, "-sourcepath", SOURCES.toString()));
        sources.forEach(source -> arguments.add(source.toString()));
        Jdk.run("javac", arguments);
        return classes;
    }
}
