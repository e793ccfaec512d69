package io.chagres.memory.internal;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/**
 * Tells whether the process can open files just now. Many of the JDK's classes open one when they are first used, and a
 * class that fails to initialize stays broken for the whole JVM. So work that can wait asks here first.
 */
public final class FileDescriptors {
    /** Every Java runtime has this file. */
    private static final File ANY_FILE = new File(System.getProperty("java.home"), "lib/modules");

    private FileDescriptors() {}

    public static boolean areAvailable() {
        try (InputStream _ = new FileInputStream(ANY_FILE);
                InputStream _ = new FileInputStream(ANY_FILE);
                InputStream _ = new FileInputStream(ANY_FILE)) {
            return true;
        } catch (IOException e) {
            return !ANY_FILE.canRead();
        }
    }
}
