package io.chagres.ffi.shm;

import io.chagres.ffi.NativeMemory;
import io.chagres.ffi.generated.shm.shm_h;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * A file that never has a name, so that it vanishes with its last user however that one ends. Another process of the
 * same user reaches it through its creator's descriptor in {@code /proc}. It is confined to one thread at a time.
 */
public final class SharedFile implements AutoCloseable {
    /** Of the flags used here, only this one differs from those of x86-64, where the bindings are generated. */
    private static final int O_DIRECTORY_ON_AARCH64 = 1 << 14;

    private static final int GROUP_AND_OTHERS = 0b000_111_111;

    private final Descriptor descriptor;
    private final long size;

    private SharedFile(Descriptor descriptor, long size) {
        this.descriptor = descriptor;
        this.size = size;
    }

    /** Whether the rest of this class may be used. */
    public static boolean isSupported() {
        return "Linux".equals(System.getProperty("os.name"))
                && (isAarch64() || "amd64".equals(System.getProperty("os.arch")));
    }

    private static boolean isAarch64() {
        return "aarch64".equals(System.getProperty("os.arch"));
    }

    /** The user that owns what this process creates. */
    public static int user() {
        return shm_h.geteuid();
    }

    /** Creates zeros, and takes every page now: touching a page that a full file system lacks would kill the JVM. */
    public static SharedFile create(Path folder, long size) throws IOException {
        int unnamed =
                isAarch64() ? (shm_h.O_TMPFILE() & ~shm_h.O_DIRECTORY()) | O_DIRECTORY_ON_AARCH64 : shm_h.O_TMPFILE();
        Descriptor descriptor = Descriptor.open(folder, unnamed | shm_h.O_EXCL() | shm_h.O_RDWR());
        int errno;
        do {
            errno = shm_h.posix_fallocate(descriptor.number(), 0, size);
        } while (errno == shm_h.EINTR());
        if (errno != 0) {
            descriptor.close();
            throw new IOException("cannot take " + size + " bytes in " + folder + ": " + Descriptor.describe(errno));
        }
        return new SharedFile(descriptor, size);
    }

    /** Opens what another process created. The numbers are not trusted: a file of any other sort is never opened. */
    public static SharedFile attach(long process, int number, long size) throws IOException {
        Path theirs = Path.of("/proc/" + process + "/fd/" + number);
        try (Descriptor held = Descriptor.open(theirs, shm_h.O_PATH())) {
            Map<String, Object> facts = Files.readAttributes(held.path(), "unix:isRegularFile,nlink,uid,size,mode");
            boolean expected = facts.get("mode") instanceof Integer mode
                    && (mode & GROUP_AND_OTHERS) == 0
                    && facts.equals(
                            Map.of("isRegularFile", true, "nlink", 0, "uid", user(), "size", size, "mode", mode));
            if (!expected) {
                throw new IOException(theirs + " is not an unnamed, private file of " + size + " bytes");
            }
            return new SharedFile(Descriptor.open(held.path(), shm_h.O_RDWR()), size);
        }
    }

    /** What {@link #attach} needs, for as long as this is open. */
    public int number() {
        return descriptor.number();
    }

    /** Maps the whole file. The mapping outlasts {@link #close}. */
    public NativeMemory map() throws IOException {
        int protection = shm_h.PROT_READ() | shm_h.PROT_WRITE();
        int flags = shm_h.MAP_SHARED() | shm_h.MAP_POPULATE();
        MemorySegment start = shm_h.mmap(MemorySegment.NULL, size, protection, flags, descriptor.number(), 0);
        if (start.address() == -1) {
            throw new IOException("the system refused to map " + size + " bytes");
        }
        return NativeMemory.adopt(start.asSlice(0, size), () -> shm_h.munmap(start, size));
    }

    @Override
    public void close() {
        descriptor.close();
    }
}
