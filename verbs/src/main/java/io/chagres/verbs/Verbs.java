package io.chagres.verbs;

import io.chagres.ffi.verbs.IbvContext;
import io.chagres.ffi.verbs.VerbsLibrary;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Tells what RDMA this machine has. Each call looks anew. Any thread may call. */
public final class Verbs {
    private Verbs() {}

    /** Why no port can be used, with what was tried; empty if one can. It never throws. */
    public static Optional<String> unavailableReason() {
        try {
            PortSelector.any().choose();
            return Optional.empty();
        } catch (VerbsUnavailableException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** Why libibverbs cannot be loaded; empty if it can. */
    public static Optional<String> libraryProblem() {
        return VerbsLibrary.verbsProblem();
    }

    /** Why librdmacm, which only {@link RdmaConnection} needs, cannot be loaded; empty if it can. */
    public static Optional<String> connectionManagerProblem() {
        return VerbsLibrary.connectionManagerProblem();
    }

    /**
     * The devices that this process can open.
     *
     * @throws VerbsUnavailableException if there is none
     */
    public static List<DeviceInfo> devices() {
        List<DeviceInfo> devices = new ArrayList<>();
        List<String> failures = new ArrayList<>();
        for (String name : deviceNames()) {
            try (Device device = Device.open(name)) {
                devices.add(device.info());
            } catch (VerbsException e) {
                failures.add(String.valueOf(e.getMessage())); // A container often may open only some.
            }
        }
        if (devices.isEmpty()) {
            throw new VerbsUnavailableException("no RDMA device can be opened:\n  " + String.join("\n  ", failures));
        }
        return List.copyOf(devices);
    }

    static List<String> deviceNames() {
        requireLibrary();
        List<String> names;
        try {
            names = Failures.get("list the RDMA devices", IbvContext::deviceNames);
        } catch (VerbsException e) {
            throw new VerbsUnavailableException(String.valueOf(e.getMessage()));
        }
        if (names.isEmpty()) {
            throw new VerbsUnavailableException("ibv_get_device_list: there is no RDMA device. If this host has one,"
                    + " install its provider (Debian: ibverbs-providers; Docker: add --device /dev/infiniband).");
        }
        return names;
    }

    static void requireLibrary() {
        require(VerbsLibrary.verbsProblem());
    }

    static void require(Optional<String> libraryProblem) {
        if (libraryProblem.isPresent()) {
            throw new VerbsUnavailableException(libraryProblem.get());
        }
    }
}
