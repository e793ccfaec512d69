package io.chagres.verbs;

/**
 * How a request ended: {@code ibv_wc_status}, in its order and without the {@code IBV_WC_} prefix. After
 * any failure the queue pair is in the error state, and its other requests end with {@link #WR_FLUSH_ERR}.
 */
public enum CompletionStatus {
    SUCCESS,
    LOC_LEN_ERR,
    LOC_QP_OP_ERR,
    LOC_EEC_OP_ERR,
    LOC_PROT_ERR,
    WR_FLUSH_ERR,
    MW_BIND_ERR,
    BAD_RESP_ERR,
    LOC_ACCESS_ERR,
    REM_INV_REQ_ERR,
    REM_ACCESS_ERR,
    REM_OP_ERR,
    RETRY_EXC_ERR,
    RNR_RETRY_EXC_ERR,
    LOC_RDD_VIOL_ERR,
    REM_INV_RD_REQ_ERR,
    REM_ABORT_ERR,
    INV_EECN_ERR,
    INV_EEC_STATE_ERR,
    FATAL_ERR,
    RESP_TIMEOUT_ERR,
    GENERAL_ERR;

    private static final CompletionStatus[] ALL = values();

    static CompletionStatus of(int code) {
        return code >= 0 && code < ALL.length ? ALL[code] : GENERAL_ERR;
    }

    /** The likely cause and the remedy, in a sentence or two. */
    public String explanation() {
        return switch (this) {
            case SUCCESS -> "The request succeeded.";
            case LOC_LEN_ERR -> "The message is longer than the receive buffer; post larger receives.";
            case LOC_QP_OP_ERR -> "A message may be longer than its receive buffer, or the local region was closed.";
            case LOC_PROT_ERR, LOC_ACCESS_ERR -> "The local region was closed before the request was over.";
            case WR_FLUSH_ERR ->
                "The queue pair was aborted, or an earlier request failed; see the first failure, and reconnect.";
            case REM_INV_REQ_ERR, REM_INV_RD_REQ_ERR ->
                "The peer refused the request; its receive buffer may be too short, or its read depth too low.";
            case REM_ACCESS_ERR ->
                "The peer's region is closed, shorter than stated, or does not grant this access; check the key.";
            case REM_OP_ERR, REM_ABORT_ERR -> "The peer could not finish the request; see the error on its side.";
            case RETRY_EXC_ERR, RESP_TIMEOUT_ERR ->
                "The peer did not answer. It has gone or is not connected yet, or the GID, MTU or a firewall"
                        + " (RoCE uses UDP port 4791) is wrong; on a lossy network, raise ackTimeout.";
            case RNR_RETRY_EXC_ERR -> "The peer had no receive posted; post receives first, or raise rnrRetries.";
            case BAD_RESP_ERR -> "The peer's answer made no sense; check that each side connected to the other.";
            default -> "The device reported a fault; see dmesg.";
        };
    }

    boolean blamesPeer() {
        return name().startsWith("REM_") || name().contains("RETRY") || name().contains("RESP");
    }
}
