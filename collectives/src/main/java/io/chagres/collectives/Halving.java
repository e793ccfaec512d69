package io.chagres.collectives;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** All-reduce by halving and doubling, which takes fewer steps than a ring when ranks are many and bytes are few. */
final class Halving {
    private final Mesh mesh;
    private final Workspace space;

    /** The largest power of two among the ranks. Each rank beyond has a partner within it, who works for both. */
    private final int core;

    Halving(Mesh mesh, Workspace space) {
        this.mesh = mesh;
        this.space = space;
        core = Integer.highestOneBit(mesh.size);
    }

    long allReduceSteps(long bytes) {
        return Math.ceilDiv(bytes, Workspace.CHUNK)
                * 2
                * (Integer.numberOfTrailingZeros(core) + (core < mesh.size ? 1 : 0));
    }

    void allReduce(MemorySegment data) throws IOException {
        int partner = mesh.rank ^ core;
        for (long at = 0; at < data.byteSize(); at += space.step) {
            long length = Math.min(space.step, data.byteSize() - at);
            if (mesh.rank >= core) {
                mesh.send(partner, data, at, length);
                mesh.receive(partner, data, at, length);
            } else if (partner < mesh.size) {
                mesh.receive(partner, space.incoming, 0, length);
                space.combiner.combine(data, at, space.incoming, 0, data, at, length);
                halve(data, at, length, 1);
                mesh.send(partner, data, at, length);
            } else {
                halve(data, at, length, 1);
            }
        }
    }

    /** Gives one half of a range away, completes the other with the remaining ranks, and swaps the results. */
    private void halve(MemorySegment data, long at, long length, int bit) throws IOException {
        if (bit == core) {
            space.combiner.finish(data, at, length, mesh.size);
            return;
        }
        int peer = mesh.rank ^ bit;
        long half = length / space.combiner.width() / 2 * space.combiner.width();
        boolean lower = mesh.rank < peer;
        long ours = lower ? at : at + half;
        long kept = lower ? half : length - half;
        long theirs = lower ? at + half : at;
        mesh.exchange(peer, data, theirs, length - kept, peer, space.incoming, 0, kept);
        space.combiner.combine(data, ours, space.incoming, 0, data, ours, kept);
        halve(data, ours, kept, bit << 1);
        mesh.exchange(peer, data, ours, kept, peer, data, theirs, length - kept);
    }
}
