/** Off-heap tensors on OpenBLAS. */
@SuppressWarnings("module") // The module named below is built after this one.
@org.jspecify.annotations.NullMarked
module io.chagres.tensor {
    requires static org.jspecify;
    requires transitive io.chagres.memory;
    requires com.fasterxml.jackson.core;
    requires io.chagres.ffi;
    requires io.chagres.natives;

    exports io.chagres.tensor;
    exports io.chagres.tensor.io;
    exports io.chagres.tensor.internal.loops to
            io.chagres.collectives;
    exports io.chagres.tensor.linalg;
    exports io.chagres.tensor.nn;
}
