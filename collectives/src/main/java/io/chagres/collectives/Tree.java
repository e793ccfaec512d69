package io.chagres.collectives;

import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** Broadcast and reduce, a chunk at a time, along a binomial tree or a chain: whichever takes fewer steps. */
final class Tree {
    private static final int NONE = -1;

    private final Mesh mesh;
    private final Workspace space;
    private final int[] children = new int[Integer.SIZE];
    private int childCount;
    private int parent;

    Tree(Mesh mesh, Workspace space) {
        this.mesh = mesh;
        this.space = space;
    }

    private void plant(int root, long bytes) {
        long chunks = Math.ceilDiv(bytes, Workspace.CHUNK);
        int depth = Integer.SIZE - Integer.numberOfLeadingZeros(mesh.size - 1);
        boolean chain = chunks + mesh.size - 2 < chunks * depth;
        int place = Math.floorMod(mesh.rank - root, mesh.size);
        int up = chain ? 1 : Integer.lowestOneBit(place);
        parent = place == 0 ? NONE : Math.floorMod(mesh.rank - up, mesh.size);
        int reach = chain ? 2 : place == 0 ? mesh.size : up;
        childCount = 0;
        for (int down = 1; down < reach && place + down < mesh.size; down <<= 1) {
            children[childCount++] = (mesh.rank + down) % mesh.size;
        }
    }

    void broadcast(MemorySegment data, int root) throws IOException {
        plant(root, data.byteSize());
        for (long at = 0; at < data.byteSize(); at += space.step) {
            long length = Math.min(space.step, data.byteSize() - at);
            if (parent != NONE) {
                mesh.receive(parent, data, at, length);
            }
            for (int i = childCount - 1; i >= 0; i--) {
                mesh.send(children[i], data, at, length);
            }
        }
    }

    /** Writes to the root's data alone. */
    void reduce(MemorySegment data, int root) throws IOException {
        plant(root, data.byteSize());
        MemorySegment sum = parent == NONE ? data : space.outgoing;
        for (long at = 0; at < data.byteSize(); at += space.step) {
            long length = Math.min(space.step, data.byteSize() - at);
            long sumAt = parent == NONE ? at : 0;
            MemorySegment partial = data;
            long partialAt = at;
            for (int i = 0; i < childCount; i++) {
                mesh.receive(children[i], space.incoming, 0, length);
                space.combiner.combine(partial, partialAt, space.incoming, 0, sum, sumAt, length);
                partial = sum;
                partialAt = sumAt;
            }
            if (parent == NONE) {
                space.combiner.finish(data, at, length, mesh.size);
            } else {
                mesh.send(parent, partial, partialAt, length);
            }
        }
    }
}
