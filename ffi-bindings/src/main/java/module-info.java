/** Native libraries behind checked wrappers. Only Chagres's own modules may use them. */
@SuppressWarnings("module") // The modules named below are built after this one.
@org.jspecify.annotations.NullMarked
module io.chagres.ffi {
    requires static org.jspecify;

    exports io.chagres.ffi to
            io.chagres.memory,
            io.chagres.tensor,
            io.chagres.onnx,
            io.chagres.verbs,
            io.chagres.transport;
    exports io.chagres.ffi.blas to
            io.chagres.tensor;
    exports io.chagres.ffi.onnx to
            io.chagres.onnx;
    exports io.chagres.ffi.shm to
            io.chagres.transport;
    exports io.chagres.ffi.verbs to
            io.chagres.verbs;
}
