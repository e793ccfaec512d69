package io.chagres.ffi;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A look at a library that the user named. The dynamic linker maps a truncated one, and the process dies of SIGBUS. */
public final class ElfFile {
    private static final int HEADER_BYTES = 64;
    private static final int MAGIC = 0x464c457f;
    private static final int CLASS = 4;
    private static final int CLASS_64 = 2;
    private static final int SECTIONS_OFFSET = 40;
    private static final int SECTION_BYTES = 58;
    private static final int SECTION_COUNT = 60;

    private ElfFile() {}

    /** Why the file must not be loaded, or null. */
    public static @Nullable String flaw(Path file) {
        if (!Files.isRegularFile(file)) {
            return Files.exists(file) ? "it is not a file" : "there is no such file";
        }
        try (InputStream in = new FileInputStream(file.toFile())) {
            ByteBuffer header = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
            if (header.limit() < HEADER_BYTES || header.getInt(0) != MAGIC || header.get(CLASS) != CLASS_64) {
                return "it is not a 64-bit shared library";
            }
            // Linkers put the table of sections last.
            long end = header.getLong(SECTIONS_OFFSET)
                    + (long) header.getChar(SECTION_BYTES) * header.getChar(SECTION_COUNT);
            long size = Files.size(file);
            return end > size ? "it is truncated: it has " + size + " of " + end + " bytes" : null;
        } catch (IOException e) {
            return String.valueOf(e.getMessage());
        }
    }
}
