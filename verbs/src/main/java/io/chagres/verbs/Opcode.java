package io.chagres.verbs;

/** The kind of a request. */
public enum Opcode {
    SEND,
    RECEIVE,
    WRITE,
    READ
}
