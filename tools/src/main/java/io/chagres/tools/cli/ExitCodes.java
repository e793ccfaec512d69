package io.chagres.tools.cli;

import io.chagres.transport.KindUnavailableException;
import io.chagres.verbs.PeerException;
import io.chagres.verbs.VerbsUnavailableException;
import java.io.IOException;
import java.net.BindException;

/** The exit codes. */
public final class ExitCodes {
    public static final int OK = 0;
    public static final int FAILED = 1;
    public static final int USAGE = 2;
    public static final int NO_RDMA = 3;
    public static final int PEER = 4;

    private ExitCodes() {}

    public static int of(Exception e) {
        return switch (e) {
            case VerbsUnavailableException _, KindUnavailableException _ -> NO_RDMA;
            case BindException _ -> FAILED;
            case PeerException _, IOException _ -> PEER;
            case IllegalArgumentException _ -> USAGE;
            default -> FAILED;
        };
    }
}
