/** RDMA devices, memory regions and queue pairs, as objects that cannot crash the JVM. */
@SuppressWarnings("module") // The module named below is built after this one.
@org.jspecify.annotations.NullMarked
module io.chagres.verbs {
    requires static org.jspecify;
    requires io.chagres.ffi;
    requires transitive io.chagres.memory;

    exports io.chagres.verbs;
    exports io.chagres.verbs.internal.pinning to
            io.chagres.transport;
}
