package io.chagres.collectives;

/** What a rank can ask for. */
enum Operation {
    SEND("send"),
    RECEIVE("receive"),
    BARRIER("barrier"),
    BROADCAST("broadcast"),
    REDUCE("reduce"),
    ALL_REDUCE("allReduce"),
    ALL_GATHER("allGather"),
    REDUCE_SCATTER("reduceScatter"),
    ALL_TO_ALL("allToAll");

    final String method;

    Operation(String method) {
        this.method = method;
    }

    boolean isPairwise() {
        return this == SEND || this == RECEIVE;
    }

    boolean reduces() {
        return this == REDUCE || this == ALL_REDUCE || this == REDUCE_SCATTER;
    }

    boolean hasRoot() {
        return this == BROADCAST || this == REDUCE;
    }
}
