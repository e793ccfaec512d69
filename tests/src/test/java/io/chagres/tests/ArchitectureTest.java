package io.chagres.tests;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noMethods;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.Architectures;
import io.chagres.testing.Project;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules in docs/architecture.md. */
public class ArchitectureTest {
    /** The public packages. */
    public static final Set<String> API = Set.of(
            "io.chagres.memory",
            "io.chagres.tensor",
            "io.chagres.tensor.io",
            "io.chagres.tensor.linalg",
            "io.chagres.tensor.nn",
            "io.chagres.onnx",
            "io.chagres.verbs",
            "io.chagres.transport",
            "io.chagres.collectives",
            "io.chagres.ml",
            "io.chagres.shuffle",
            "io.chagres.sql");

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("/io/chagres/benchmarks/"))
            .importPackages("io.chagres");

    @Test
    void aModuleUsesOnlyThoseBelowIt() {
        Architectures.layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("generated")
                .definedBy("io.chagres.ffi.generated..")
                .layer("ffi")
                .definedBy(
                        "io.chagres.ffi",
                        "io.chagres.ffi.blas..",
                        "io.chagres.ffi.verbs..",
                        "io.chagres.ffi.shm..",
                        "io.chagres.ffi.onnx..")
                .layer("memory")
                .definedBy("io.chagres.memory..")
                .layer("tensor")
                .definedBy("io.chagres.tensor..")
                .layer("onnx")
                .definedBy("io.chagres.onnx..")
                .layer("verbs")
                .definedBy("io.chagres.verbs..")
                .layer("transport")
                .definedBy("io.chagres.transport..")
                .layer("collectives")
                .definedBy("io.chagres.collectives..")
                .layer("settings")
                .definedBy("io.chagres.spark..")
                .layer("shuffle")
                .definedBy("io.chagres.shuffle..")
                .layer("sql")
                .definedBy("io.chagres.sql..")
                .layer("ml")
                .definedBy("io.chagres.ml..")
                .layer("tools")
                .definedBy("io.chagres.tools..")
                .layer("examples")
                .definedBy("io.chagres.examples..")
                .whereLayer("generated")
                .mayOnlyBeAccessedByLayers("ffi")
                .whereLayer("ffi")
                .mayOnlyBeAccessedByLayers("generated", "memory", "tensor", "onnx", "verbs", "transport")
                .whereLayer("tools")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("collectives")
                .mayOnlyBeAccessedByLayers("ml", "tools", "examples")
                .whereLayer("ml")
                .mayOnlyBeAccessedByLayers("examples")
                .whereLayer("tensor")
                .mayOnlyBeAccessedByLayers("collectives", "onnx", "ml", "tools", "examples")
                .whereLayer("onnx")
                .mayOnlyBeAccessedByLayers("ml", "examples")
                .whereLayer("verbs")
                .mayOnlyBeAccessedByLayers("transport", "tools", "examples")
                .whereLayer("transport")
                .mayOnlyBeAccessedByLayers("collectives", "settings", "shuffle", "ml", "tools", "examples")
                .whereLayer("settings")
                .mayOnlyBeAccessedByLayers("shuffle", "sql", "ml")
                .whereLayer("shuffle")
                .mayOnlyBeAccessedByLayers("sql", "examples")
                .whereLayer("sql")
                .mayOnlyBeAccessedByLayers("examples")
                .check(CLASSES);
        noClasses()
                .that()
                .resideInAPackage("io.chagres.examples..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.chagres..internal..")
                .check(CLASSES);
    }

    /**
     * Two things count as one package each. Generated bindings are part of their wrapper, whose loader finds their symbols.
     * And the methods of {@code Tensor} call their implementations, which must in turn take a {@code Tensor}.
     */
    @Test
    void noPackagesDependOnEachOtherInACycle() {
        JavaClasses benchmarks = new ClassFileImporter().importPackages("io.chagres.benchmarks");
        for (JavaClasses classes : List.of(CLASSES, benchmarks)) {
            slices().matching("io.chagres.(**)")
                    .should()
                    .beFreeOfCycles()
                    .ignoreDependency(
                            resideInAPackage("io.chagres.tensor.internal.."), resideInAPackage("io.chagres.tensor"))
                    .check(classes.that(resideOutsideOfPackage("io.chagres.ffi.generated..")));
        }
    }

    @Test
    void allocatingDoesNotDependOnWatching() {
        noClasses()
                .that()
                .resideInAPackage("io.chagres.memory.internal")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.chagres.memory", "io.chagres.memory.internal.*..", "jdk.jfr..", "..management..")
                .check(CLASSES);
    }

    @Test
    void everyPackageHasAPage() throws IOException {
        Map<String, Boolean> hasPage = new TreeMap<>();
        Pattern source = Pattern.compile("[^/]+/src/main/java\\d*/(io/.*)/([^/]+)\\.java");
        try (Stream<Path> files = Files.walk(Project.root())) {
            for (Path file : files.toList()) {
                Matcher path = source.matcher(Project.root().relativize(file).toString());
                if (path.matches()) {
                    boolean isPage = path.group(2).equals("package-info")
                            && Files.readString(file).startsWith("/**");
                    hasPage.merge(path.group(1), isPage, Boolean::logicalOr);
                }
            }
        }
        assertThat(hasPage).hasSizeGreaterThan(50).doesNotContainValue(false);
    }

    @Test
    void sparkMlNeedsOnnxOnlyForTextModels() {
        noClasses()
                .that()
                .resideOutsideOfPackages("io.chagres.onnx..", "io.chagres.ml.internal.text")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.chagres.onnx..")
                .check(CLASSES);
    }

    @Test
    void onlyTheBindingsCallRestrictedMethods() {
        List<String> calls = CLASSES.stream()
                .flatMap(type -> type.getMethodCallsFromSelf().stream())
                .filter(call -> call.getTargetOwner().getPackageName().startsWith("java.lang"))
                .filter(call -> call.getTarget().isAnnotatedWith("jdk.internal.javac.Restricted"))
                .map(call -> call.getOriginOwner().getName())
                .toList();
        assertThat(calls).isNotEmpty().allMatch(caller -> caller.startsWith("io.chagres.ffi."));
    }

    @Test
    void thereIsNoJniAndNoUnsafe() {
        noMethods().should().haveModifier(JavaModifier.NATIVE).check(CLASSES);
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("sun.misc..", "jdk.internal..")
                .check(CLASSES);
    }

    @Test
    void noApiShowsALowerLayersTypes() {
        for (JavaClass type : CLASSES) {
            if (!API.contains(type.getPackageName()) || !type.getModifiers().contains(JavaModifier.PUBLIC)) {
                continue;
            }
            String hidden = "io.chagres.ffi.*|.*\\.internal|jdk.incubator.*"
                    + (type.getPackageName().equals("io.chagres.verbs") ? "" : "|io.chagres.verbs");
            assertThat(type.getMembers().stream()
                            .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
                            .flatMap(member -> member.getAllInvolvedRawTypes().stream()))
                    .as(type.getName())
                    .noneMatch(shown -> shown.getPackageName().matches(hidden));
        }
    }

    @Test
    void everyOtherPackageIsNamedAsInternal() {
        assertThat(CLASSES.stream().map(JavaClass::getPackageName).distinct())
                .allMatch(name -> API.contains(name)
                        || name.matches(".*\\.internal\\b.*|io.chagres.(ffi|tools|examples|testing).*"));
    }

    @Test
    void theBindingsAreExportedToOurModulesAlone() {
        ModuleDescriptor ffi = ModuleFinder.of(Project.root().resolve("ffi-bindings/target/classes"))
                .find("io.chagres.ffi")
                .orElseThrow()
                .descriptor();
        assertThat(ffi.exports()).isNotEmpty().allSatisfy(export -> {
            assertThat(export.source()).doesNotContain("generated");
            assertThat(export.targets()).isNotEmpty().allMatch(target -> target.startsWith("io.chagres."));
        });
    }

    @Test
    void theShuffleJarHoldsOnlyOurClassesAndItsCoreLoadsOnJava17() throws IOException {
        try (JarFile jar = new JarFile(Project.root()
                .resolve("shuffle-adapter/target/chagres-shuffle.jar")
                .toFile())) {
            List<JarEntry> classes = jar.stream()
                    .filter(entry -> entry.getName().endsWith(".class"))
                    .toList();
            assertThat(classes).allMatch(entry -> entry.getName().startsWith("io/chagres/"));
            List<JarEntry> entry = classes.stream()
                    .filter(
                            type -> type.getName()
                                    .matches(
                                            "io/chagres/shuffle/(?!internal/(peer|foreign)/).*|io/chagres/sql/.*|.*/spark/internal/S.*"))
                    .toList();
            assertThat(entry).isNotEmpty();
            for (JarEntry type : entry) {
                try (DataInputStream in = new DataInputStream(jar.getInputStream(type))) {
                    assertThat(in.readLong() & 0xFFFF).as(type.getName()).isEqualTo(61);
                }
            }
        }
    }
}
