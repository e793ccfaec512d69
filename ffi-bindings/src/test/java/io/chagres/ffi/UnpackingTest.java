package io.chagres.ffi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.testing.Child;
import io.chagres.testing.Project;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnpackingTest {
    @TempDir
    Path parent;

    private int user;
    private BundledFile small;

    @BeforeEach
    void findUser() throws IOException {
        user = PrivateFolder.currentUser();
        small = BundledFile.list("openblas/linux-x86_64").getFirst();
    }

    private static void chmod(Path path, int mode) throws IOException {
        Files.setAttribute(path, "unix:mode", mode);
    }

    @ParameterizedTest
    @ValueSource(strings = {"linux-x86_64", "linux-arm64"})
    void everyLibraryMatchesItsIndexAndOpenBlasIsPrivate(String platform) throws IOException {
        PrivateFolder folder = PrivateFolder.in(parent, user);
        Path openBlas = null;
        for (BundledFile file : BundledFile.list("openblas/" + platform)) {
            openBlas = file.unpackInto(folder);
            assertThat(openBlas).hasSize(file.size());
            assertThat(ElfFile.flaw(openBlas)).isNull();
        }
        Project.require(Files.isExecutable(Path.of("/usr/bin/readelf")), "readelf (Debian: binutils)");
        assertThat(Child.run(Duration.ofSeconds(30), List.of("/usr/bin/readelf", "-d", openBlas.toString()))
                        .ok())
                .contains("[libchagresblas.0]", "(SYMBOLIC)")
                .containsPattern("FINI_ARRAYSZ\\) +0 ")
                .doesNotContain("libopenblas", "RUNPATH");
    }

    @Test
    void anIntactCopyIsReusedAndADamagedOneReplaced() throws IOException {
        PrivateFolder folder = PrivateFolder.in(parent, user);
        Path file = small.unpackInto(folder);
        byte[] intact = Files.readAllBytes(file);
        Object inode = Files.getAttribute(file, "unix:ino");
        assertThat(Files.getAttribute(small.unpackInto(folder), "unix:ino")).isEqualTo(inode);

        try (RandomAccessFile damage = new RandomAccessFile(file.toFile(), "rw")) {
            damage.seek(5000);
            damage.write(~intact[5000]);
        }
        assertThat(small.unpackInto(folder)).hasBinaryContent(intact);
        Files.write(file, new byte[100]);
        assertThat(small.unpackInto(folder)).hasBinaryContent(intact);
        chmod(file, 0777);
        assertThat((int) Files.getAttribute(small.unpackInto(folder), "unix:mode") & 0777)
                .isEqualTo(0700);
        Files.createSymbolicLink(file, Files.move(file, parent.resolve("elsewhere")));
        assertThat(Files.isSymbolicLink(small.unpackInto(folder))).isFalse();
    }

    @Test
    void aDamagedJarAndAKilledProcessLeaveNothing() throws IOException {
        PrivateFolder folder = PrivateFolder.in(parent, user);
        Files.setLastModifiedTime(folder.newPartialFile(), FileTime.fromMillis(1000));
        BundledFile wrong = new BundledFile(small.directory(), small.name(), small.size(), 1, Map.of());
        assertThatThrownBy(() -> wrong.unpackInto(folder)).hasMessageContaining("checksum");
        assertThat(folder.path()).isEmptyDirectory();
    }

    @Test
    void aFolderThatOthersCanChangeIsRefused() throws IOException {
        Path own = PrivateFolder.in(parent, user).path();
        assertThat((int) Files.getAttribute(own, "unix:mode") & 0777).isEqualTo(0700);
        chmod(own, 0770);
        assertThatThrownBy(() -> PrivateFolder.in(parent, user)).hasMessageContaining("written by other users");
        Files.delete(own);
        Files.createSymbolicLink(own, Files.createDirectory(parent.resolve("elsewhere")));
        assertThatThrownBy(() -> PrivateFolder.in(parent, user)).hasMessageContaining("is a link");
        Files.delete(own);

        assertThatThrownBy(() -> PrivateFolder.in(parent, user + 1)).hasMessageContaining("belongs to user " + user);

        chmod(parent, 0777);
        assertThatThrownBy(() -> PrivateFolder.in(parent.resolve("elsewhere"), user))
                .hasMessageContaining("not sticky");
        assertThatThrownBy(() -> PrivateFolder.inNamed(parent, user)).hasMessageContaining("not sticky");
        assertThat(PrivateFolder.inNamed(parent.resolve("new/named"), user).path())
                .isDirectory();
        chmod(parent, 01777);
        assertThat(PrivateFolder.in(parent, user).path()).isEqualTo(own);
    }

    @Test
    void theLicencesTravelWithTheLibraries() {
        for (String name : List.of(
                "NOTICE", "OpenBLAS.txt", "LAPACK.txt", "GPL-3.0.txt", "GCC-exception-3.1.txt", "LGPL-2.1.txt")) {
            assertThat(ClassLoader.getSystemResource("META-INF/licenses/openblas/" + name))
                    .as(name)
                    .isNotNull();
        }
    }
}
