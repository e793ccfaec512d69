/** Tensors between ranks: send, receive, all-reduce and the rest. */
@org.jspecify.annotations.NullMarked
module io.chagres.collectives {
    requires static org.jspecify;
    requires transitive io.chagres.tensor;
    requires transitive io.chagres.transport;

    exports io.chagres.collectives;
}
