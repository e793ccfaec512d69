package io.chagres.ffi.verbs;

/** Finds the native library. */
public final class VerbsLibrary {
    private VerbsLibrary() {}
}
