package io.chagres.ffi.verbs;

import io.chagres.testing.Project;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.MethodRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.UnionLayout;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What the generated bindings believe, as C expressions and their values. Everything is found in the class
 * files, so a new struct, field or constant is checked without being listed anywhere.
 */
final class GeneratedFacts {
    private static final String GENERATED = "io/chagres/ffi/generated/";
    private static final List<String> LIBRARIES = List.of("verbs", "rdmacm", "posix");
    private static final Set<String> USES_THE_SIZE =
            Set.of("sizeof", "layout", "allocate", "allocateArray", "asSlice", "reinterpret");
    private static final Path CLASSES = Project.root().resolve("ffi-bindings/target/classes");

    private final Map<String, Long> facts = new TreeMap<>();

    /** The size of every generated struct, and the offset and size of each of its public fields. */
    static Map<String, Long> all() throws Exception {
        GeneratedFacts found = new GeneratedFacts();
        for (String library : LIBRARIES) {
            for (Path file : classFiles(GENERATED + library)) {
                Class<?> type = load(CLASSES.relativize(file).toString().replace(".class", ""));
                if (layout(type) != null) {
                    found.addSize(type);
                    for (Method method : type.getDeclaredMethods()) {
                        // The C library renames its private fields even within one release.
                        if (method.getName().endsWith("$offset")
                                && !method.getName().startsWith("__")) {
                            found.addField(type, method.getName().replace("$offset", ""));
                        }
                    }
                }
            }
        }
        return found.facts;
    }

    /** The sizes, fields and constants that the wrappers' code refers to. */
    static Map<String, Long> used() throws Exception {
        GeneratedFacts found = new GeneratedFacts();
        for (Path file : classFiles("io/chagres/ffi/verbs")) {
            for (PoolEntry entry : ClassFile.of().parse(file).constantPool()) {
                if (entry instanceof MethodRefEntry method
                        && method.owner().asInternalName().startsWith(GENERATED)) {
                    found.addUse(
                            load(method.owner().asInternalName()), method.name().stringValue());
                }
            }
        }
        return found.facts;
    }

    private void addUse(Class<?> owner, String method) throws Exception {
        if (owner.getName().endsWith("_h") && method.matches("[A-Z][A-Z0-9_]*")) {
            facts.put(method, ((Number) owner.getMethod(method).invoke(null)).longValue());
        } else if (layout(owner) != null && USES_THE_SIZE.contains(method)) {
            addSize(owner);
        } else if (layout(owner) != null) {
            addField(owner, method.replaceAll("\\$.*", ""));
        }
    }

    private void addSize(Class<?> type) throws Exception {
        facts.put("sizeof(" + cType(type) + ")", layout(type).byteSize());
    }

    private void addField(Class<?> type, String field) throws Exception {
        facts.put("offsetof(" + cType(type) + ", " + field + ")", (long)
                type.getMethod(field + "$offset").invoke(null));
        facts.put(
                "sizeof(((" + cType(type) + " *) 0)->" + field + ")",
                ((MemoryLayout) type.getMethod(field + "$layout").invoke(null)).byteSize());
    }

    private static String cType(Class<?> type) throws Exception {
        Class<?> outer = type.getEnclosingClass();
        if (outer != null) { // A type without a name, which jextract names after its field.
            return "__typeof__(((" + cType(outer) + " *) 0)->" + type.getSimpleName() + ")";
        }
        GroupLayout layout = layout(type);
        boolean typedef = layout.name().orElseThrow().startsWith("$anon");
        return (typedef ? "" : layout instanceof UnionLayout ? "union " : "struct ") + type.getSimpleName();
    }

    /** Null for a class that is no struct or union. */
    private static GroupLayout layout(Class<?> type) throws Exception {
        try {
            return (GroupLayout) type.getMethod("layout").invoke(null);
        } catch (NoSuchMethodException e) {
            return null;
        }
    }

    private static Class<?> load(String internalName) throws ClassNotFoundException {
        // Not initialized: a function's holder class would look for its symbol.
        return Class.forName(internalName.replace('/', '.'), false, GeneratedFacts.class.getClassLoader());
    }

    private static List<Path> classFiles(String folder) throws IOException {
        try (Stream<Path> files = Files.list(CLASSES.resolve(folder))) {
            return files.filter(file -> file.toString().endsWith(".class")).toList();
        }
    }
}
