package io.chagres.verbs;

/**
 * One row of a port's GID table. Indexes have holes, and differ between hosts and containers.
 *
 * @param networkInterface empty on InfiniBand, or if the interface is in another namespace
 */
public record GidEntry(int index, Gid gid, Type type, String networkInterface) {
    /** In the order of {@code ibv_gid_type}. The kernel gives iWARP's one GID as {@code INFINIBAND}. */
    public enum Type {
        INFINIBAND,
        ROCE_V1,
        ROCE_V2
    }

    /** Whether this is a RoCE address of another network namespace, such as another pod's. We cannot send from it. */
    public boolean isForeign() {
        return type != Type.INFINIBAND && networkInterface.isEmpty();
    }

    @Override
    public String toString() {
        return "GID " + index + " (" + gid + ", " + type + (networkInterface.isEmpty() ? "" : ", " + networkInterface)
                + (isForeign() ? ", of another network namespace)" : ")");
    }
}
