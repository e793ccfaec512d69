package io.chagres.ffi;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.StringTokenizer;

/** A folder that only this user can write, and that no other user can swap for another. Linux only. */
record PrivateFolder(Path path, int user) {
    private static final FileAttribute<?> OWNER_ONLY =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    private static final int GROUP_WRITE = 0020;
    private static final int OTHERS_WRITE = 0002;
    private static final int STICKY = 01000;
    private static final int ROOT = 0;
    private static final String PARTIAL = ".partial";

    /** The number of the user who owns the files that this process makes. A container's user may have no name. */
    static int currentUser() throws IOException {
        for (String line : Files.readAllLines(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1)) {
            if (line.startsWith("Uid:")) {
                StringTokenizer ids = new StringTokenizer(line.substring("Uid:".length()));
                ids.nextToken(); // The real user comes before the effective one.
                return Integer.parseUnsignedInt(ids.nextToken());
            }
        }
        throw new IOException("/proc/self/status names no user");
    }

    /** This user's lasting folder inside {@code parent}, where every folder above must be safe too. */
    static PrivateFolder in(Path parent, int user) throws IOException {
        return child(safePath(parent, user), user);
    }

    /** Like {@link #in}, for a parent that the user named, and whose group and surroundings they thus vouch for. */
    static PrivateFolder inNamed(Path parent, int user) throws IOException {
        createIfMissing(parent);
        Path real = parent.toRealPath();
        requireSafe(real, user, OTHERS_WRITE);
        return child(real, user);
    }

    static void createIfMissing(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder, OWNER_ONLY);
        }
    }

    /** A new folder whose name nobody can take first. The caller deletes it. */
    static PrivateFolder fresh(Path parent, int user) throws IOException {
        return checked(Files.createTempDirectory(safePath(parent, user), "chagres-", OWNER_ONLY), user);
    }

    private static PrivateFolder child(Path parent, int user) throws IOException {
        Path folder = parent.resolve("chagres-" + Integer.toUnsignedString(user));
        try {
            Files.createDirectory(folder, OWNER_ONLY);
        } catch (FileAlreadyExistsException e) {
            return checked(folder, user);
        }
        return checked(folder, user);
    }

    private static PrivateFolder checked(Path folder, int user) throws IOException {
        if (!Files.isDirectory(folder, NOFOLLOW_LINKS)) {
            throw refuse(folder, "is a link or a file, not a folder");
        }
        requireOwner(folder, user, user);
        if ((attribute(folder, "mode") & (GROUP_WRITE | OTHERS_WRITE)) != 0) {
            throw refuse(folder, "can be written by other users");
        }
        return new PrivateFolder(folder, user);
    }

    private static Path safePath(Path folder, int user) throws IOException {
        Path real = folder.toRealPath();
        for (Path above = real; above != null; above = above.getParent()) {
            requireSafe(above, user, GROUP_WRITE | OTHERS_WRITE);
        }
        return real;
    }

    /** Whoever owns a folder, or can write one that is not sticky, can rename what is in it. */
    private static void requireSafe(Path folder, int user, int untrusted) throws IOException {
        requireOwner(folder, user, ROOT);
        int mode = attribute(folder, "mode");
        if ((mode & untrusted) != 0 && (mode & STICKY) == 0) {
            throw refuse(folder, "can be written by other users and is not sticky");
        }
    }

    private static void requireOwner(Path folder, int user, int orUser) throws IOException {
        int owner = attribute(folder, "uid");
        if (owner != user && owner != orUser) {
            throw refuse(folder, "belongs to user " + Integer.toUnsignedString(owner));
        }
    }

    private static int attribute(Path path, String name) throws IOException {
        return (Integer) Files.getAttribute(path, "unix:" + name, NOFOLLOW_LINKS);
    }

    private static IOException refuse(Path folder, String why) {
        return new FileSystemException(null, null, folder + " " + why);
    }

    /** Whether the file exists, is this user's, and can be written by nobody else. */
    boolean owns(Path file) throws IOException {
        try {
            return attribute(file, "uid") == user && (attribute(file, "mode") & (GROUP_WRITE | OTHERS_WRITE)) == 0;
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    /** Makes an empty executable file, after clearing away those that killed processes left. */
    Path newPartialFile() throws IOException {
        Instant stale = Instant.now().minus(Duration.ofHours(1));
        try (DirectoryStream<Path> partials = Files.newDirectoryStream(path, "*" + PARTIAL)) {
            for (Path partial : partials) {
                // Unlike Files, File tolerates that another process has just removed it.
                if (partial.toFile().lastModified() < stale.toEpochMilli()) {
                    Files.deleteIfExists(partial);
                }
            }
        }
        return Files.createTempFile(path, null, PARTIAL, OWNER_ONLY);
    }

    /** Removes the folder and its files. Libraries that were loaded from it stay usable. */
    void delete() throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(path)) {
            for (Path file : files) {
                Files.delete(file);
            }
        }
        Files.delete(path);
    }
}
