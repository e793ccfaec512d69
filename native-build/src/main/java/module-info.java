/** OpenBLAS for Linux, as resources under {@code META-INF/chagres/openblas}. It holds no code. */
@org.jspecify.annotations.NullMarked
module io.chagres.natives {
    requires static org.jspecify;
}
