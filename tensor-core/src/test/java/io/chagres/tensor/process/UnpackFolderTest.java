package io.chagres.tensor.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnpackFolderTest {
    @TempDir
    Path folder;

    private Path temp;
    private Path home;
    private List<String> flags;

    @BeforeEach
    void makeFolders() throws IOException {
        temp = Files.createTempDirectory(folder, "temp");
        home = Files.createTempDirectory(folder, "home");
        flags = new ArrayList<>(List.of("-Djava.io.tmpdir=" + temp, "-Duser.home=" + home, "-Dchagres.blas=bundled"));
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(Files::isRegularFile).toList();
        }
    }

    /** Runs the probe in three class loaders at once, as Spark does for three sessions with their own jars. */
    static final class Loaders {
        public static void main(String[] arguments) throws Exception {
            List<URL> urls = new ArrayList<>();
            for (String entry : Jvm.classPath().toList()) {
                urls.add(Path.of(entry).toUri().toURL());
            }
            Callable<Object> probe =
                    () -> new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())
                            .loadClass(Probe.class.getName())
                            .getMethod("main", String[].class)
                            .invoke(null, (Object) arguments);
            try (var threads = Executors.newCachedThreadPool()) {
                for (Future<Object> done : threads.invokeAll(List.of(probe, probe, probe))) {
                    done.get();
                }
            }
        }
    }

    @Test
    void manyJvmsAndClassLoadersShareOneNamedFolder() throws IOException {
        Path named = folder.resolve("not/yet/there");
        flags.add("-Dchagres.unpackDir=" + named);
        List<Child> children = Stream.generate(() -> Child.start(Jvm.of(Loaders.class, flags)))
                .limit(4)
                .toList();
        try {
            for (Child child : children) {
                assertThat(child.await(Jvm.TIMEOUT).ok().lines().filter("solved"::equals))
                        .hasSize(3);
            }
        } finally {
            children.forEach(Child::close);
        }
        assertThat(files())
                .allMatch(file -> file.startsWith(named) && !file.toString().endsWith(".partial"));
        assertThat(files())
                .filteredOn(file -> file.toString().contains("openblas"))
                .hasSize(1);
    }

    @Test
    void anOpenFolderOfOurNameIsLeftAlone() throws IOException {
        Path taken = Files.createDirectory(temp.resolve("chagres-" + Files.getAttribute(temp, "unix:uid")));
        Files.setAttribute(taken, "unix:mode", 0777);
        assertThat(Jvm.run(Jvm.of(Probe.class, flags)).ok())
                .contains("mapped " + home.toRealPath() + "/.cache/chagres-");
        assertThat(taken).isEmptyDirectory();
    }

    @Test
    void aNoexecTempFolderAndAReadOnlyHomeAreSteppedOver() throws IOException {
        List<String> unshare = List.of("sh", "-c", "unshare -m mount -t tmpfs none \"$0\"", temp.toString());
        Project.require(Child.run(Jvm.TIMEOUT, unshare).exitCode() == 0, "the right to make a mount namespace (root)");
        Path last = Files.createTempDirectory(folder, "last");
        ProcessBuilder probe = Jvm.of(Probe.class, flags);
        probe.command().addAll(0, List.of("unshare", "-m", "sh", "-ec", """
                        mount -t tmpfs -o noexec,mode=1777 none "$1"
                        mount -t tmpfs -o ro,mode=755 none "$2"
                        mount -t tmpfs -o noexec,mode=1777 none /var/tmp
                        mount -t tmpfs -o noexec,mode=1777 none /dev/shm
                        shift 2
                        exec "$@"
                        """, "sh", temp.toString(), home.toString()));
        assertThat(Jvm.run(probe.directory(last.toFile())).ok()).contains("solved", "mapped " + last.toRealPath());
        assertThat(last).isEmptyDirectory();
    }
}
