package io.chagres.memory.internal.limits;

/**
 * A limit of the process, and what to do near it.
 *
 * @param certain whether passing it is known to fail, so that we refuse to. Near any other limit we only warn.
 */
public record Ceiling(Limit limit, boolean certain, String remedy) {
    Ceiling(String source, long bytes, long used, boolean certain, String remedy) {
        this(new Limit(source, bytes, used), certain, remedy);
    }

    long room() {
        return limit.bytes() - limit.used();
    }

    /** What we leave free, so that the JVM can throw our error and go on. */
    long margin() {
        return Math.clamp(limit.bytes() / 64, 16 << 20, 128 << 20);
    }

    /** What we may still take. */
    long spare() {
        return room() - margin();
    }
}
