package io.chagres.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.DocTrees;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePathScanner;
import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;

/** Doclint would also ask for a tag on every parameter, which mostly repeats the sentence above it. */
class JavadocTest {
    @Test
    void everyPublicMethodHasItsOwnOrAnInheritedComment() throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        try (Stream<Path> all = Files.walk(Project.root().resolve("tensor-core/src/main/java"));
                StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null)) {
            List<Path> api = all.filter(file -> file.toString().endsWith(".java")
                            && !file.toString().contains("/tensor/internal/"))
                    .toList();
            JavacTask task =
                    (JavacTask) compiler.getTask(null, files, null, null, null, files.getJavaFileObjectsFromPaths(api));
            Finder finder = new Finder(DocTrees.instance(task));
            task.parse().forEach(unit -> finder.scan(unit, null));
            assertThat(String.join("\n", finder.missing)).isEmpty();
            assertThat(finder.documented).isGreaterThan(300);
        }
    }

    private static final class Finder extends TreePathScanner<Void, ClassTree> {
        final List<String> missing = new ArrayList<>();
        int documented;
        private final DocTrees trees;

        Finder(DocTrees trees) {
            this.trees = trees;
        }

        @Override
        public Void visitClass(ClassTree type, ClassTree outer) {
            return type.getModifiers().getFlags().contains(Modifier.PUBLIC) ? super.visitClass(type, type) : null;
        }

        @Override
        public Void visitMethod(MethodTree method, ClassTree type) {
            Set<Modifier> flags = method.getModifiers().getFlags();
            boolean isPublic = type.getKind() == Tree.Kind.INTERFACE
                    ? !flags.contains(Modifier.PRIVATE)
                    : flags.contains(Modifier.PUBLIC);
            if (isPublic && !method.getModifiers().toString().contains("@Override")) {
                if (trees.getDocComment(getCurrentPath()) == null) {
                    missing.add(type.getSimpleName() + "." + method.getName() + "(" + method.getParameters() + ")");
                } else {
                    documented++;
                }
            }
            return null;
        }
    }
}
