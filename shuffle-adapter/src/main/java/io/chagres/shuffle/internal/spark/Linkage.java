package io.chagres.shuffle.internal.spark;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Checks, before any job runs, that this Spark has everything that our classes call. Much of that is private to Spark,
 * and vendors patch it. The list comes from our own class files, so it cannot fall behind the code.
 */
public final class Linkage {
    private static final Pattern OURS = Pattern.compile("io/chagres/(shuffle|sql)/.*");
    private static final String SQL = "org/apache/spark/sql/";

    private final ClassLoader loader;
    private final boolean hasSql;
    private final Set<Object> seen = new HashSet<>();
    private final Deque<String> unread = new ArrayDeque<>();

    private Linkage(ClassLoader loader) {
        this.loader = loader;
        // An RDD application may have no spark-sql, and then has no shuffle of rows either.
        this.hasSql = loader.getResource(SQL + "SparkSession.class") != null;
    }

    /** Names the first thing that these classes of ours, or any that they use, need and lack. Null if there is none. */
    public static @Nullable String firstMissing(ClassLoader loader, List<String> classNames) {
        Linkage linkage = new Linkage(loader);
        classNames.forEach(name -> linkage.unread.add(name.replace('.', '/')));
        try {
            while (!linkage.unread.isEmpty()) {
                linkage.check(linkage.unread.remove());
            }
            return null;
        } catch (ReflectiveOperationException | IOException | LinkageError | TypeNotPresentException e) {
            return String.valueOf(e.getMessage()).replace('/', '.');
        }
    }

    private void check(String ours) throws IOException, ReflectiveOperationException {
        ClassReferences references;
        try (InputStream in = loader.getResourceAsStream(ours + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(ours);
            }
            references = ClassReferences.read(in);
        }
        for (String name : references.classes()) {
            if (OURS.matcher(name).matches() && seen.add(name)) {
                unread.add(name);
            }
        }
        boolean mayExtendSpark = false;
        for (ClassReferences.Member member : references.members()) {
            mayExtendSpark |=
                    member.name().equals("<init>") && (isSparks(member.owner()) || ours.startsWith("io/chagres/sql/"));
            if (isSparks(member.owner())) {

                if (seen.add(member)) {
                    resolve(member);
                }
            }
        }
        if (mayExtendSpark) {
            checkImplemented(load(ours));
        }
    }

    private boolean isSparks(String name) {
        return name.startsWith("scala/") || (name.startsWith("org/apache/spark/") && (hasSql || !name.startsWith(SQL)));
    }

    private Class<?> load(String name) throws ClassNotFoundException {
        return Class.forName(name.replace('/', '.'), false, loader);
    }

    private void resolve(ClassReferences.Member member) throws ReflectiveOperationException {
        Class<?> owner = load(member.owner());
        MethodHandles.Lookup lookup = MethodHandles.publicLookup();
        try {
            if (!member.descriptor().startsWith("(")) {
                Objects.requireNonNull(owner.getField(member.name()));
            } else if (member.name().equals("<init>")) {
                lookup.findConstructor(owner, MethodType.fromMethodDescriptorString(member.descriptor(), loader));
            } else {
                lookup.findVirtual(
                        owner, member.name(), MethodType.fromMethodDescriptorString(member.descriptor(), loader));
            }
        } catch (IllegalAccessException e) {
            // It is there, and static or protected.
        } catch (NoSuchFieldException | NoSuchMethodException e) {
            throw new ReflectiveOperationException(
                    member.owner() + "." + member.name()
                            + (e instanceof NoSuchMethodException ? member.descriptor() : ""),
                    e);
        }
    }

    /** A vendor may also add a method for subclasses to implement. */
    private static void checkImplemented(Class<?> ours) throws NoSuchMethodException {
        if (Modifier.isAbstract(ours.getModifiers())
                || !ours.getSuperclass().getName().matches("(org.apache.spark|io.chagres.sql)\\..*")) {
            return;
        }
        for (Method method : ours.getMethods()) {
            if (Modifier.isAbstract(method.getModifiers())) {
                throw new NoSuchMethodException(
                        "an implementation of " + method.getDeclaringClass().getName() + "." + method.getName());
            }
        }
    }
}
