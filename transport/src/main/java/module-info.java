/** Authenticated connections with ordered messages and one-sided access, over shared memory, RDMA verbs or TCP. */
@org.jspecify.annotations.NullMarked
module io.chagres.transport {
    requires static org.jspecify;
    requires io.chagres.ffi;
    requires io.chagres.verbs;
    requires transitive io.chagres.memory;

    exports io.chagres.transport;
}
