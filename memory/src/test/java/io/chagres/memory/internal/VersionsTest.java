package io.chagres.memory.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VersionsTest {
    @TempDir
    private Path folder;

    private URL jar(String name, String module, String version) throws IOException {
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(folder.resolve(name)))) {
            zip.putNextEntry(new ZipEntry("META-INF/maven/io.chagres/chagres-" + module + "/pom.properties"));
            zip.write(("version=" + version).getBytes(UTF_8));
        }
        return folder.resolve(name).toUri().toURL();
    }

    @Test
    void aMixIsRefusedWithBothNames() throws IOException {
        try (URLClassLoader same =
                        new URLClassLoader(new URL[] {jar("a.jar", "memory", "1"), jar("b.jar", "verbs", "1")}, null);
                URLClassLoader mixed = new URLClassLoader(new URL[] {jar("c.jar", "tools", "2")}, same)) {
            Versions.requireOne(same);
            assertThatThrownBy(() -> Versions.requireOne(mixed)).hasMessageContainingAll("a.jar is 1", "c.jar is 2");
        }
    }
}
