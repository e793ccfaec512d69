package io.chagres.tests.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Project;
import io.chagres.tests.ArchitectureTest;
import io.chagres.tests.support.Jdk;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.filter.ClassFilter;
import japicmp.model.AccessModifier;
import japicmp.model.JApiBehavior;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.output.OutputFilter;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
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
    void nothingThatWasReleasedIsBrokenUnlessItIsListed() throws IOException {
        Path sources = LastRelease.exportTo(folder.resolve("released"));
        List<Path> today = Stream.of(CLASS_PATH.split(File.pathSeparator))
                .map(Path::of)
                .filter(jar -> jar.getFileName().toString().matches("chagres-.*\\.jar"))
                .toList();

        List<JApiClass> compared = compare(List.of(apiOf(sources)), today);

        assertThat(compared.stream().filter(type -> type.getOldClass().isPresent()))
                .hasSizeGreaterThan(80);
        assertThat(breaks(compared))
                .as("the breaks, each of which docs/compatibility.md must list")
                .containsExactlyInAnyOrderElementsOf(allowedBreaks().keySet());
    }

    @Test
    void eachAllowedBreakHasAnEntryWithAnUpgradeStepInTheChangelog() throws IOException {
        List<String> entries = Stream.of(
                        Files.readString(Project.root().resolve("CHANGELOG.md")).split("\n(?=- |#)"))
                .map(entry -> entry.replaceAll("\\s+", " "))
                .toList();
        allowedBreaks()
                .forEach((name, words) -> assertThat(entries)
                        .as(name)
                        .anyMatch(entry -> entry.contains(words) && entry.contains("Upgrade")));
    }

    /** The rows of the page's table: what broke, and words from its entry in the changelog. */
    private static Map<String, String> allowedBreaks() throws IOException {
        return Pattern.compile("(?m)^\\| `(io\\.chagres\\.[^`]+)` \\|.*\\| \"(.+)\" \\|$")
                .matcher(Files.readString(LastRelease.PAGE))
                .results()
                .collect(Collectors.toMap(row -> row.group(1), row -> row.group(2)));
    }

    /** Each module's ReleasedFormatsTest opens these files. */
    @Test
    void whatTheReleaseStoredIsStillAmongTheFixtures() throws IOException {
        Path sources = LastRelease.exportTo(folder);
        assertThat(LastRelease.files(sources, ".*/src/test/resources/formats/.*"))
                .hasSizeGreaterThan(5)
                .allSatisfy(file -> assertThat(Project.root().resolve(sources.relativize(file)))
                        .hasSameBinaryContentAs(file));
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
        assertThat(breaks(compare(jars.subList(1, 2), jars.subList(0, 1))))
                .containsExactly("io.chagres.memory.Sample#sample");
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

    /** Each broken member as {@code Type#member}, and a type that is broken as a whole by its name. */
    private static Set<String> breaks(List<JApiClass> compared) {
        List<JApiClass> types = new ArrayList<>(compared);
        types.removeIf(type -> !couldBeNamed(type));
        Set<String> breaks = new TreeSet<>();
        types.stream()
                .filter(CompatibilityTest::hasOtherComponents)
                .forEach(type -> breaks.add(type.getFullyQualifiedName()));
        Options options = Options.newDefault();
        options.setAccessModifier(AccessModifier.PROTECTED);
        new OutputFilter(options).filter(types); // Otherwise a private member whose generics changed would count.
        for (JApiClass type : types) {
            String name = type.getFullyQualifiedName();
            Set<String> members = new TreeSet<>();
            Stream.<JApiBehavior>concat(type.getMethods().stream(), type.getConstructors().stream())
                    .filter(CompatibilityTest::isBroken)
                    .forEach(member -> members.add(name + "#" + member.getName()));
            type.getFields().stream()
                    .filter(CompatibilityTest::isBroken)
                    .forEach(field -> members.add(name + "#" + field.getName()));
            breaks.addAll(members);
            boolean itself = type.getCompatibilityChanges().stream()
                    .anyMatch(change -> !change.isBinaryCompatible() || !change.isSourceCompatible());
            if (itself || (members.isEmpty() && isBroken(type))) {
                breaks.add(name);
            }
        }
        return breaks;
    }

    private static boolean isBroken(JApiCompatibility element) {
        return !element.isBinaryCompatible() || !element.isSourceCompatible();
    }

    /** A new component breaks record patterns, which japicmp does not know of. */
    private static boolean hasOtherComponents(JApiClass type) {
        return type.getNewClass().isPresent()
                && !components(type.getOldClass().orElseThrow())
                        .equals(components(type.getNewClass().orElseThrow()));
    }

    private static List<String> components(CtClass type) {
        return !"java.lang.Record".equals(type.getClassFile2().getSuperclass())
                ? List.of()
                : Stream.of(type.getDeclaredFields())
                        .filter(field -> !Modifier.isStatic(field.getModifiers()))
                        .map(field -> field.getName() + " " + field.getSignature())
                        .toList();
    }
}
