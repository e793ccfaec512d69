package io.chagres.tests;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.filter.ClassFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.output.OutputFilter;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javassist.CtClass;
import javassist.Modifier;
import javassist.NotFoundException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** japicmp, between the commit that docs/compatibility.md names and today's jars. */
@Tag("slow")
class CompatibilityTest {
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    @TempDir
    private Path folder;

    @Test
    void nothingThatWasReleasedHasChanged() throws IOException {
        Matcher commit = Pattern.compile("`([0-9a-f]{40})`")
                .matcher(Files.readString(Project.root().resolve("docs/compatibility.md")));
        assertThat(commit.find()).as("docs/compatibility.md names a commit").isTrue();
        Path sources = Files.createDirectory(folder.resolve("released"));
        String export = "set -o pipefail; git -C \"$0\" archive \"$1\" | tar -x -C \"$2\"";
        Child.run(
                        Duration.ofMinutes(1),
                        List.of("bash", "-c", export, Project.root().toString(), commit.group(1), sources.toString()))
                .ok();
        List<Path> today = Stream.of(CLASS_PATH.split(File.pathSeparator))
                .map(Path::of)
                .filter(jar -> jar.getFileName().toString().matches("chagres-.*\\.jar"))
                .toList();

        List<JApiClass> compared = compare(List.of(apiOf(sources)), today);

        assertThat(compared.stream().filter(type -> type.getOldClass().isPresent()))
                .hasSizeGreaterThan(80);
        assertThat(breaks(compared)).isEmpty();
    }

    @Test
    void aRemovedMethodIsABreakAndAnAddedOneIsNot() throws IOException {
        List<Path> jars = new ArrayList<>();
        for (String body : List.of("", "public void sample() {}")) {
            Path root = folder.resolve("version" + jars.size());
            Path source = Files.createDirectories(root.resolve("memory/src/main/java/io/chagres/memory"));
            Files.writeString(
                    source.resolve("Sample.java"),
                    "package io.chagres.memory; public final class Sample {" + body + "}");
            jars.add(apiOf(root));
        }
        assertThat(breaks(compare(jars.subList(0, 1), jars.subList(1, 2)))).isEmpty();
        assertThat(breaks(compare(jars.subList(1, 2), jars.subList(0, 1)))).contains("REMOVED METHOD", "sample()");
    }

    /** Compiles the public packages alone; what they use of the rest is only read. */
    private static Path apiOf(Path checkout) throws IOException {
        List<Path> all;
        try (Stream<Path> files = Files.walk(checkout)) {
            all = files.toList();
        }
        for (Path descriptor :
                all.stream().filter(file -> file.endsWith("module-info.java")).toList()) {
            Files.delete(descriptor);
        }
        String roots = all.stream()
                .map(Path::toString)
                .filter(path -> path.matches(".*/src/main/(java|java8|java17|java25|generated)"))
                .collect(Collectors.joining(File.pathSeparator));
        String classes = checkout.resolve("classes").toString();
        List<String> arguments = new ArrayList<>(List.of(
                "-d",
                classes,
                "-cp",
                CLASS_PATH,
                "-sourcepath",
                roots,
                "-Xprefer:source",
                "-implicit:none",
                "-proc:none",
                "-nowarn",
                "--add-modules=jdk.incubator.vector"));
        for (Path file : all) {
            if (file.toString().matches(".*/src/main/.*\\.java")
                    && ArchitectureTest.API.stream()
                            .anyMatch(name -> file.getParent().endsWith(name.replace('.', '/')))) {
                arguments.add(file.toString());
            }
        }
        Jdk.run("javac", arguments);
        Jdk.run("jar", List.of("-cf", classes + ".jar", "-C", classes, "."));
        return Path.of(classes + ".jar");
    }

    private static List<JApiClass> compare(List<Path> before, List<Path> after) {
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.getFilters().getIncludes().add((ClassFilter)
                type -> ArchitectureTest.API.contains(String.valueOf(type.getPackageName())));
        options.getClassPathEntries().addAll(List.of(CLASS_PATH.split(File.pathSeparator)));
        return new JarArchiveComparator(options).compare(archives(before), archives(after));
    }

    private static List<JApiCmpArchive> archives(List<Path> jars) {
        return jars.stream()
                .map(jar -> new JApiCmpArchive(jar.toFile(), "n.a."))
                .toList();
    }

    /** Whether a program on the release could name the type. A member of a private interface is public only in name. */
    private static boolean couldBeNamed(JApiClass type) {
        try {
            CtClass old = type.getOldClass().orElse(null);
            while (old != null && old.getDeclaringClass() != null) {
                old = old.getDeclaringClass();
            }
            return old != null && Modifier.isPublic(old.getModifiers());
        } catch (NotFoundException e) {
            throw new AssertionError(type.getFullyQualifiedName(), e);
        }
    }

    private static String breaks(List<JApiClass> compared) {
        List<JApiClass> broken = new ArrayList<>(compared);
        Options options = Options.newDefault();
        options.setAccessModifier(AccessModifier.PROTECTED);
        new OutputFilter(options).filter(broken); // Or a private member whose generics changed would count.
        broken.removeIf(type -> !couldBeNamed(type) || (type.isBinaryCompatible() && type.isSourceCompatible()));
        options.setOutputOnlyModifications(true);
        return broken.isEmpty() ? "" : new StdoutOutputGenerator(options, broken).generate();
    }
}
