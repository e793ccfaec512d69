package io.chagres.tools;

import io.chagres.transport.KindUnavailableException;
import io.chagres.verbs.PeerException;
import io.chagres.verbs.VerbsUnavailableException;
import java.io.IOException;
import java.net.BindException;

/** The exit codes. */
final class Exit {
    static final int OK = 0;
    static final int FAILED = 1;
    static final int USAGE = 2;
    static final int NO_RDMA = 3;
    static final int PEER = 4;

    private Exit() {}

    static int of(Exception e) {
        return switch (e) {
            case VerbsUnavailableException _, KindUnavailableException _ -> NO_RDMA;
            case BindException _ -> FAILED;
            case PeerException _, IOException _ -> PEER;
            case IllegalArgumentException _ -> USAGE;
            default -> FAILED;
        };
    }
}
