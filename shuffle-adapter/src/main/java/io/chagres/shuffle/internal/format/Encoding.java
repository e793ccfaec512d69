package io.chagres.shuffle.internal.format;

/** What the bytes of a section are. */
public enum Encoding {
    /** Records of two tagged fields. */
    DIRECT(0),
    /** Records of any length. With SQL's serializer each is a row's length and bytes, and with any other a key and a tensor. */
    ROWS(1),
    /** One key-value stream of the shuffle's own serializer. */
    STREAM(2),
    /** The names of the classes to which the block's Java-serialized values refer. */
    CLASSES(3);

    private static final Encoding[] BY_CODE = values();

    final int code;

    Encoding(int code) {
        this.code = code;
    }

    static Encoding of(int flags) {
        return BY_CODE[flags & Frame.ENCODING_BITS];
    }
}
