package io.chagres.verbs;

/** The kind of a request. */
public enum Opcode {
    SEND,
    RECEIVE,
    WRITE,
    READ,
    COMPARE_AND_SWAP,
    FETCH_AND_ADD,
    /** A receive that the peer's WRITE with an immediate used up. Its own buffer is untouched. */
    RECEIVE_OF_WRITE
}
