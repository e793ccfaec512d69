package io.chagres.verbs;

import java.util.Optional;

/**
 * News from a device that belongs to no request. See {@link Device#nextEvent}.
 *
 * @param port the port's number for an event of a port, else 0
 * @param source the {@link QueuePair}, {@link CompletionQueue} or {@link SharedReceiveQueue} that it is about,
 *     unless that has been closed
 */
public record AsyncEvent(Type type, int port, Optional<AutoCloseable> source) {
    /** {@code ibv_event_type}, in its order and without the {@code IBV_EVENT_} prefix, and one for later ones. */
    public enum Type {
        CQ_ERR,
        QP_FATAL,
        QP_REQ_ERR,
        QP_ACCESS_ERR,
        COMM_EST,
        SQ_DRAINED,
        PATH_MIG,
        PATH_MIG_ERR,
        DEVICE_FATAL,
        PORT_ACTIVE,
        PORT_ERR,
        LID_CHANGE,
        PKEY_CHANGE,
        SM_CHANGE,
        SRQ_ERR,
        SRQ_LIMIT_REACHED,
        QP_LAST_WQE_REACHED,
        CLIENT_REREGISTER,
        GID_CHANGE,
        WQ_FATAL,
        OTHER
    }
}
