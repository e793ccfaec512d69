package io.chagres.verbs;

import java.io.Serializable;

/** The key that a peer gives to READ or WRITE a region. */
public record RemoteKey(int value) implements Serializable {}
