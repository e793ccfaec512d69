package io.chagres.verbs;

/** Where a queue pair's packets leave this host: a device, one of its ports, and the GID to send from. */
public record LocalPort(String device, PortInfo port, GidEntry gid) {
    @Override
    public String toString() {
        return device + " port " + port.number() + " " + gid;
    }
}
