package io.chagres.ffi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;

/**
 * One shared library of a natives jar, as the jar's index describes it.
 *
 * @param directory where it and the index lie below {@code META-INF/chagres}, such as {@code openblas/linux-x86_64}
 * @param checksum the CRC-32 after the edits. It detects damage; keeping others out is the folder's job.
 * @param edits bytes, in hexadecimal, by the offset at which they replace the jar's
 */
record BundledFile(String directory, String name, long size, long checksum, Map<Long, String> edits) {
    private static final String RESOURCES = "META-INF/chagres/";

    /** The libraries of a platform, each after those that it needs. */
    static List<BundledFile> list(String directory) throws IOException {
        List<BundledFile> files = new ArrayList<>();
        try (InputStream index = open(directory, "index")) {
            for (String line : new String(index.readAllBytes(), UTF_8).lines().toList()) {
                if (!line.isBlank() && !line.startsWith("#")) {
                    files.add(parse(directory, new StringTokenizer(line, " =")));
                }
            }
        }
        return files;
    }

    private static BundledFile parse(String directory, StringTokenizer words) {
        String name = words.nextToken();
        long size = Long.parseLong(words.nextToken());
        long checksum = Long.parseLong(words.nextToken(), 16);
        Map<Long, String> edits = new HashMap<>();
        while (words.hasMoreTokens()) {
            edits.put(Long.parseLong(words.nextToken()), words.nextToken());
        }
        return new BundledFile(directory, name, size, checksum, Map.copyOf(edits));
    }

    private static InputStream open(String directory, String name) throws IOException {
        ClassLoader loader = BundledFile.class.getClassLoader();
        String resource = RESOURCES + directory + "/" + name;
        InputStream in =
                loader == null ? ClassLoader.getSystemResourceAsStream(resource) : loader.getResourceAsStream(resource);
        if (in == null) {
            throw new FileNotFoundException("there is no " + resource + " on the class path");
        }
        return in;
    }

    /**
     * Returns an intact copy in the folder, making one if need be. A copy appears only whole, by a rename, and is never
     * written again: so racing processes need no lock, and one that has the old file mapped is not disturbed.
     */
    Path unpackInto(PrivateFolder folder) throws IOException {
        Path file = folder.path().resolve(String.format("%08x-%s", checksum, name));
        if (folder.owns(file) && Files.isExecutable(file) && isIntact(file)) {
            return file;
        }
        Path partial = folder.newPartialFile();
        try {
            if (!Files.isExecutable(partial)) {
                throw new FileSystemException(null, null, "its file system is mounted noexec");
            }
            write(partial);
            if (!isIntact(partial)) {
                throw new IOException(name + " in the jar does not match its checksum");
            }
            return Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    /** Uses no channel, since a pending interrupt would close it and leave the process without the library for good. */
    private void write(Path file) throws IOException {
        try (InputStream in = open(directory, name);
                RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
            byte[] buffer = new byte[1 << 18];
            for (int count; (count = in.readNBytes(buffer, 0, buffer.length)) > 0; ) {
                out.write(buffer, 0, count);
            }
            for (Map.Entry<Long, String> edit : edits.entrySet()) {
                out.seek(edit.getKey());
                out.write(HexFormat.of().parseHex(edit.getValue()));
            }
        }
    }

    private boolean isIntact(Path file) throws IOException {
        if (!Files.isRegularFile(file, NOFOLLOW_LINKS) || Files.size(file) != size || !Files.isReadable(file)) {
            return false;
        }
        try (InputStream in = new FileInputStream(file.toFile());
                CheckedOutputStream sum = new CheckedOutputStream(OutputStream.nullOutputStream(), new CRC32())) {
            in.transferTo(sum);
            return sum.getChecksum().getValue() == checksum;
        }
    }
}
