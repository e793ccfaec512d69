package io.chagres.verbs;

/** What may be done to a region. Our own SENDs and WRITEs may always read it. */
public enum Access {
    /** Our receives and READs may fill it. */
    LOCAL_WRITE,
    /** The domain's peers may READ it. */
    REMOTE_READ,
    /** The domain's peers may WRITE it. It implies {@link #LOCAL_WRITE}. */
    REMOTE_WRITE,
    /** The domain's peers may compare-and-swap and fetch-and-add in it. It implies {@link #LOCAL_WRITE}. */
    REMOTE_ATOMIC
}
