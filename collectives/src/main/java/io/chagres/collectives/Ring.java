package io.chagres.collectives;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** The algorithms in which each rank sends only to the next. They move the fewest bytes, for any number of ranks. */
final class Ring {
    private final Mesh mesh;
    private final Workspace space;
    private final int next;
    private final int previous;

    Ring(Mesh mesh, Workspace space) {
        this.mesh = mesh;
        this.space = space;
        next = behind(-1);
        previous = behind(1);
    }

    private int behind(int steps) {
        return Math.floorMod(mesh.rank - steps, mesh.size);
    }

    long allReduceSteps(long bytes) {
        return Math.ceilDiv(bytes, Workspace.CHUNK * mesh.size) * 2 * (mesh.size - 1);
    }

    /**
     * Each rank owns one part of the tensor. A piece of every part goes round the ring before the next, so a piece is
     * received, reduced and passed on while it is in the cache. The parts alone decide the order of the additions.
     */
    void allReduce(MemorySegment data) throws IOException {
        long count = data.byteSize() / space.combiner.width();
        long longestPart = Math.ceilDiv(count, mesh.size) * space.combiner.width();
        for (long done = 0; done < longestPart; done += space.step) {
            allReduce(data, done, count);
        }
    }

    private void allReduce(MemorySegment data, long done, long count) throws IOException {
        for (int step = 0; step < 2 * (mesh.size - 1); step++) {
            int sent = behind(step);
            int received = behind(step + 1);
            long from = edge(count, sent) + done;
            long length = Math.min(space.step, edge(count, sent + 1) - from);
            long at = edge(count, received) + done;
            long expected = Math.min(space.step, edge(count, received + 1) - at);
            if (step >= mesh.size - 1) {
                mesh.exchange(next, data, from, length, previous, data, at, expected);
                continue;
            }
            mesh.exchange(next, data, from, length, previous, space.incoming, 0, expected);
            space.combiner.combine(data, at, space.incoming, 0, data, at, expected);
            if (step == mesh.size - 2) {
                space.combiner.finish(data, at, expected, mesh.size);
            }
        }
    }

    /** Where a rank's part of so many elements begins. Parts may be empty. */
    private long edge(long count, int part) {
        return count * part / mesh.size * space.combiner.width();
    }

    /** Fills in the other ranks' blocks around this one's own. */
    void allGather(MemorySegment all) throws IOException {
        long block = all.byteSize() / mesh.size;
        for (int step = 0; step < mesh.size - 1; step++) {
            mesh.exchange(next, all, behind(step) * block, block, previous, all, behind(step + 1) * block, block);
        }
    }

    /** Partial results travel through the workspace, so the input is only read. */
    void reduceScatter(MemorySegment input, MemorySegment output) throws IOException {
        long block = output.byteSize();
        for (long start = 0; start < block; start += space.step) {
            long length = Math.min(space.step, block - start);
            MemorySegment partial = input;
            long at = behind(1) * block + start;
            for (int step = 2; step <= mesh.size; step++) {
                mesh.exchange(next, partial, at, length, previous, space.incoming, 0, length);
                partial = step == mesh.size ? output : space.outgoing;
                at = step == mesh.size ? start : 0;
                space.combiner.combine(input, behind(step) * block + start, space.incoming, 0, partial, at, length);
            }
            space.combiner.finish(output, start, length, mesh.size);
        }
    }
}
