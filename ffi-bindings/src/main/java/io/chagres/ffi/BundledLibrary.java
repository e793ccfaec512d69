package io.chagres.ffi;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.foreign.SymbolLookup;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Unpacks the library of a natives jar into the first folder that will do, and loads it.
 *
 * @param title what messages call it
 * @param directory its resources, below {@code META-INF/chagres}
 * @param artifact the jar that holds them
 */
public record BundledLibrary(String title, String directory, String artifact) {
    private enum Kind {
        NAMED,
        LASTING,
        /** The user's cache folder, which is made if the home folder exists. */
        CACHE,
        /** Deleted once the library is loaded. */
        PASSING
    }

    private record Place(Path parent, Kind kind) {
        PrivateFolder open(int user) throws IOException {
            if (kind == Kind.CACHE && Files.isDirectory(parent.resolve("..").normalize())) {
                PrivateFolder.createIfMissing(parent);
            }
            return switch (kind) {
                case NAMED -> PrivateFolder.inNamed(parent, user);
                case LASTING, CACHE -> PrivateFolder.in(parent, user);
                case PASSING -> PrivateFolder.fresh(parent, user);
            };
        }
    }

    /** The library, or nothing once {@code search} has been told why. */
    public Optional<SymbolLookup> load(@Nullable Path namedFolder, LibrarySearch search, String... symbols) {
        List<BundledFile> files;
        int user;
        try {
            files = needed(BundledFile.list(directory + "/" + platform()));
            user = PrivateFolder.currentUser();
        } catch (IOException e) {
            search.failed(
                    title, describe(e) + (e instanceof FileNotFoundException ? "; " + artifact + " holds it" : ""));
            return Optional.empty();
        }
        for (Place place : places(namedFolder)) {
            try {
                Optional<SymbolLookup> library = loadFrom(place, user, files, search, symbols);
                if (library.isPresent() || !blamesTheFolder(search.failures().getLast())) {
                    return library;
                }
            } catch (IOException e) {
                search.failed(title + " in " + place.parent(), describe(e));
            }
        }
        return Optional.empty();
    }

    private static Optional<SymbolLookup> loadFrom(
            Place place, int user, List<BundledFile> files, LibrarySearch search, String[] symbols) throws IOException {
        PrivateFolder folder = place.open(user);
        try {
            for (BundledFile runtime : files.subList(0, files.size() - 1)) {
                if (search.open(runtime.unpackInto(folder).toString()).isEmpty()) {
                    return Optional.empty();
                }
            }
            return search.open(files.getLast().unpackInto(folder).toString(), symbols);
        } finally {
            if (place.kind() == Kind.PASSING) {
                folder.delete();
            }
        }
    }

    /**
     * Leaves out the GCC libraries that the system has, loading those instead. A process holds one library of each
     * name, and a system BLAS that is loaded later may need a newer one than ours.
     */
    private static List<BundledFile> needed(List<BundledFile> all) {
        List<BundledFile> needed = new ArrayList<>();
        for (BundledFile runtime : all.subList(0, all.size() - 1)) {
            if (new LibrarySearch(runtime.name()).open(runtime.name()).isEmpty()) {
                needed.add(runtime);
            }
        }
        needed.add(all.getLast());
        return needed;
    }

    private static List<Place> places(@Nullable Path namedFolder) {
        if (namedFolder != null) {
            return List.of(new Place(namedFolder, Kind.NAMED));
        }
        Path temp = Path.of(System.getProperty("java.io.tmpdir", "/tmp"));
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
        return List.of(
                new Place(temp, Kind.LASTING),
                new Place(
                        cache.startsWith("/")
                                ? Path.of(cache)
                                : Path.of(System.getProperty("user.home", "?"), ".cache"),
                        Kind.CACHE),
                new Place(temp, Kind.PASSING),
                new Place(Path.of("/var/tmp"), Kind.PASSING),
                new Place(Path.of("/dev/shm"), Kind.PASSING),
                new Place(Path.of("").toAbsolutePath(), Kind.PASSING));
    }

    /** A security module may forbid code from one folder. An old glibc is as old in the next one. */
    private static boolean blamesTheFolder(String failure) {
        return failure.contains("failed to map segment") || failure.contains("Permission denied");
    }

    private static String platform() throws IOException {
        String system = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
        return switch (system) {
            case "Linux on amd64" -> "linux-x86_64";
            case "Linux on aarch64" -> "linux-arm64";
            default -> throw new IOException("there is none for " + system);
        };
    }

    private static String describe(IOException e) {
        return switch (e) {
            case AccessDeniedException denied -> "no permission for " + denied.getFile();
            case FileAlreadyExistsException other -> other.getFile() + " is not a folder";
            case NoSuchFileException missing -> "no such file or folder: " + missing.getFile();
            default -> String.valueOf(e.getMessage());
        };
    }
}
