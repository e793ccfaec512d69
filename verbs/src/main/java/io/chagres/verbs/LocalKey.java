package io.chagres.verbs;

/** The key by which our own device knows a region. It is of no use to a peer. */
public record LocalKey(int value) {}
