package io.chagres.transport.internal.shm;

import io.chagres.ffi.shm.ProcessReader;
import io.chagres.ffi.shm.SharedFile;
import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import io.chagres.transport.internal.handshake.Provider;
import io.chagres.transport.internal.handshake.Steps;
import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.LinkKind;
import io.chagres.transport.internal.link.Poller;
import io.chagres.transport.internal.link.Settings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Sets up {@link ShmLink}s: the server creates a file with no name, and the client opens it through {@code /proc}. */
public final class ShmProvider implements Provider {
    /** A connection takes at most this part of the room that is left, so rings shrink as connections multiply. */
    private static final int SHARES = 64;

    /** Set to {@code false}, it keeps this process from calling {@code process_vm_readv}. */
    public static final String PULL_SETTING = "chagres.shm.pull";

    private final boolean mayPull =
            !"false".equalsIgnoreCase(System.getProperty(PULL_SETTING, "").strip());
    private final Host host;
    private final Path folder;
    private final Budget budget;
    private final Poller poller;

    /** What two processes must have in common for one to reach the other's descriptors. */
    private record Host(String boot, String processes, int user) {
        @Nullable
        String difference(Host other) {
            if (!boot.equals(other.boot)) {
                return "the peer is on another host";
            }
            if (!processes.equals(other.processes)) {
                return "the peer is in another process namespace";
            }
            return user == other.user ? null : "the peer runs as another user";
        }
    }

    private ShmProvider(Host host, Settings settings, Poller poller) {
        this.host = host;
        this.folder = settings.sharedFolder();
        this.budget = settings.budget();
        this.poller = poller;
    }

    public static Provider open(Settings settings, Poller poller) {
        if (!SharedFile.isSupported()) {
            return new Unavailable(LinkKind.SHM, "shared memory needs Linux on x86-64 or aarch64");
        }
        if (!Files.isDirectory(settings.sharedFolder())) {
            return new Unavailable(LinkKind.SHM, "there is no " + settings.sharedFolder());
        }
        try {
            String boot =
                    Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
            String processes =
                    Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).toString();
            return new ShmProvider(new Host(boot, processes, SharedFile.user()), settings, poller);
        } catch (IOException e) {
            return new Unavailable(LinkKind.SHM, "/proc cannot be read: " + e.getMessage());
        }
    }

    @Override
    public LinkKind kind() {
        return LinkKind.SHM;
    }

    @Override
    public @Nullable String problem() {
        return null;
    }

    @Override
    public Link open(Steps steps) throws IOException, Steps.Failed {
        int ring = agreeOnRing(steps);
        MemorySegment token = MemorySegment.ofArray(steps.handshake.sharedToken());
        long size = ShmLink.bytes(ring);
        long self = ProcessHandle.current().pid();
        ByteBuffer where = steps.handshake.client ? steps.done(Steps.record()) : null;
        SharedFile file = null;
        ShmLink.Memory memory = null;
        ShmLink link = null;
        try {
            try {
                file = where == null
                        ? SharedFile.create(folder, size)
                        : SharedFile.attach(where.getInt(), where.getInt(), size);
                memory = new ShmLink.Memory(file, size, budget);
                mark(memory.shared, token, where == null);
            } catch (IOException | BudgetExceededException e) {
                throw steps.fail(Objects.toString(e.getMessage()));
            }
            if (where == null) {
                steps.done(Steps.record().putInt((int) self).putInt(file.number()));
            }
            ByteBuffer mapped = steps.done(Steps.record().putInt((int) self).putLong(memory.shared.address()));
            ProcessReader peer = new ProcessReader(mapped.getInt(), mapped.getLong(), token, memory.scratch);
            boolean pulls = mayPull && peer.works();
            boolean peerPulls =
                    steps.done(Steps.record().put((byte) (pulls ? 1 : 0))).get() != 0;
            Doorbell doorbell = new Doorbell(steps.handshake.socket, poller);
            link = new ShmLink(memory, ring, steps.handshake.client, doorbell, pulls ? peer : null, peerPulls);
            return link;
        } finally {
            if (file != null) {
                file.close();
            }
            if (link == null && memory != null) {
                memory.free();
            }
        }
    }

    private static void mark(MemorySegment shared, MemorySegment token, boolean created) throws IOException {
        MemorySegment start = shared.asSlice(0, token.byteSize());
        if (created) {
            start.copyFrom(token);
        } else if (start.mismatch(token) >= 0) {
            throw new IOException("the file that the peer named was not made for this connection");
        }
    }

    private int agreeOnRing(Steps steps) throws IOException, Steps.Failed {
        int ours = affordableRing(steps);
        ByteBuffer record = Steps.putText(Steps.putText(Steps.record(), host.boot()), host.processes());
        ByteBuffer said = steps.done(record.putInt(host.user()).putInt(ours));
        String difference = host.difference(new Host(Steps.getText(said), Steps.getText(said), said.getInt()));
        if (difference != null) {
            throw Steps.failOnBothSides(difference);
        }
        int theirs = said.getInt();
        if (theirs < ShmLink.SMALLEST_RING || Integer.bitCount(theirs) != 1) {
            throw new ProtocolException("it asked for rings of " + theirs + " bytes");
        }
        return Math.min(ours, theirs);
    }

    private int affordableRing(Steps steps) throws IOException, Steps.Failed {
        long inBudget = budget.limit() - budget.live();
        long inFolder = folder.toFile().getUsableSpace();
        for (int ring = ShmLink.LARGEST_RING; ring >= ShmLink.SMALLEST_RING; ring /= 2) {
            // A budget is shared with the caller's own buffers, so a connection takes a quarter as much of it.
            if (ShmLink.bytes(ring) <= Math.min(inBudget / 4, inFolder) / SHARES) {
                return ring;
            }
        }
        throw steps.fail(
                inBudget / 4 < inFolder
                        ? budget + " has too little to spare for shared memory"
                        : folder + " has only " + inFolder + " bytes free (Docker: --shm-size)");
    }
}
