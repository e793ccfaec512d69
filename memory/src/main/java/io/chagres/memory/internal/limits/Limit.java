package io.chagres.memory.internal.limits;

import io.chagres.memory.internal.Sizes;

/** A limit on the memory of a process, and how much of it is in use, as its source counts. */
public record Limit(String source, long bytes, long used) {
    /** One phrase for an error or a report. */
    public String describe() {
        return source + " allows " + Sizes.format(bytes) + ", and " + Sizes.format(used) + " of it is taken";
    }
}
