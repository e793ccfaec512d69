package io.chagres.memory.internal;

/**
 * A scope that holds memory, or all the scopes of one name.
 *
 * @param openedAt the stack that opened it, a frame to a line; empty unless scopes are traced
 */
public record Owner(String name, long bytes, String openedAt) {}
