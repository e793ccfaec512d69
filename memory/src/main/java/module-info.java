/** Native memory with lifetimes and limits. */
@SuppressWarnings("module") // The modules named below are built after this one.
@org.jspecify.annotations.NullMarked
module io.chagres.memory {
    requires static org.jspecify;
    requires io.chagres.ffi;
    requires jdk.jfr;
    requires jdk.management;

    exports io.chagres.memory;
    exports io.chagres.memory.internal to
            io.chagres.tensor,
            io.chagres.onnx,
            io.chagres.verbs,
            io.chagres.transport,
            io.chagres.collectives,
            io.chagres.tools;
    exports io.chagres.memory.internal.jfr to
            io.chagres.verbs,
            io.chagres.transport,
            io.chagres.collectives;
    exports io.chagres.memory.internal.limits to
            io.chagres.verbs,
            io.chagres.transport,
            io.chagres.tools;
    exports io.chagres.memory.internal.mapped to
            io.chagres.tensor;
    exports io.chagres.memory.internal.monitor to
            io.chagres.tools;
}
