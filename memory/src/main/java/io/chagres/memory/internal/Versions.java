package io.chagres.memory.internal;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.util.Collections;
import java.util.List;
import java.util.Properties;

/**
 * Refuses jars of different versions. The self-contained jars repeat the same classes, so in a mix the first jar's would
 * meet the second's, and fail later in some obscure way.
 */
public final class Versions {
    private static final List<String> MODULES = List.of(
            "native-build",
            "ffi-bindings",
            "memory",
            "tensor-core",
            "onnx-natives",
            "onnx",
            "verbs",
            "transport",
            "collectives",
            "spark-settings",
            "shuffle-adapter",
            "spark-sql",
            "spark-ml",
            "tools");

    private record Jar(String location, String version) {}

    private Versions() {}

    /** Checks our own class loader and the thread's. Spark's {@code --jars} are only in the second. */
    public static void requireOne() {
        ClassLoader own = Versions.class.getClassLoader();
        ClassLoader context = Thread.currentThread().getContextClassLoader();
        if (own != null) {
            requireOne(own);
        }
        if (context != null && !context.equals(own)) {
            requireOne(context);
        }
    }

    /** Maven leaves a file with the version in each jar, and shading keeps them all. */
    public static void requireOne(ClassLoader loader) {
        Jar first = null;
        try {
            for (String module : MODULES) {
                String name = "META-INF/maven/io.chagres/chagres-" + module + "/pom.properties";
                for (URL url : Collections.list(loader.getResources(name))) {
                    Jar jar = read(url);
                    if (first == null) {
                        first = jar;
                    } else if (!jar.version.equals(first.version)) {
                        throw new IllegalStateException("Chagres's jars are of different versions: " + first.location
                                + " is " + first.version + " and " + jar.location + " is " + jar.version
                                + ". Use one version of all; in Maven, import chagres-bom.");
                    }
                }
            }
        } catch (IOException e) {
            Log.warn("cannot tell whether its jars are of one version: " + e);
        }
    }

    private static Jar read(URL url) throws IOException {
        URLConnection connection = url.openConnection();
        connection.setUseCaches(false); // Or the jar stays open for good.
        Properties properties = new Properties();
        try (InputStream in = connection.getInputStream()) {
            properties.load(in);
        }
        String path = url.getPath();
        return new Jar(
                path.substring(0, path.lastIndexOf("/META-INF/")).replace("!", ""),
                properties.getProperty("version", "unknown"));
    }
}
