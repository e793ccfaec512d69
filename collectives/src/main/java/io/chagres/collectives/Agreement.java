package io.chagres.collectives;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * How every call begins: the ranks compare their {@link Signature}s by recursive doubling. The pattern is the same whatever
 * they call, so ranks that disagree find out and do not hang. A small all-reduce rides along, and needs no other step.
 */
final class Agreement {
    /** The most payload that rides along. */
    static final long SMALL = 12 << 10;

    private final Mesh mesh;
    private final Workspace space;
    private final Ring ring;
    private long signature;
    private long count;
    private long length;
    private boolean disputed;

    Agreement(Mesh mesh, Workspace space, Ring ring) {
        this.mesh = mesh;
        this.space = space;
        this.ring = ring;
    }

    /** Returns once all ranks have made a call with this signature, with {@code data}, which may be empty, reduced over them. */
    void amongAll(long ourSignature, long ourCount, MemorySegment data) throws IOException {
        mesh.beginCollective();
        state(ourSignature, ourCount, data.byteSize());
        MemorySegment ours = space.outgoing;
        if (length > Signature.BYTES) {
            MemorySegment.copy(data, 0, ours, Signature.BYTES, data.byteSize());
        }
        int core = Integer.highestOneBit(mesh.size);
        if (mesh.rank >= core) {
            int partner = mesh.rank - core;
            if (hear(partner, mesh.exchangeAny(partner, ours, length, space.incoming)) && length > Signature.BYTES) {
                MemorySegment.copy(space.incoming, Signature.BYTES, data, 0, data.byteSize());
            }
        } else {
            doubleUp(core, data);
        }
        if (disputed) {
            throw new DisagreementException(mesh.operation + ": the ranks disagree: " + gatherSignatures());
        }
        space.combiner.finish(data, 0, data.byteSize(), mesh.size);
    }

    /** Each rank beyond the largest power of two has a partner within it, who speaks for both. Only the last step, after which all have been heard, writes to the data. */
    private void doubleUp(int core, MemorySegment data) throws IOException {
        int extra = mesh.rank + core;
        if (extra < mesh.size) {
            absorb(extra, mesh.receiveAny(extra, space.incoming), space.outgoing, Signature.BYTES);
        }
        for (int bit = 1; bit < core; bit <<= 1) {
            long received = mesh.exchangeAny(mesh.rank ^ bit, space.outgoing, length, space.incoming);
            boolean last = 2 * bit == core;
            absorb(mesh.rank ^ bit, received, last ? data : space.outgoing, last ? 0 : Signature.BYTES);
        }
        if (extra < mesh.size) {
            if (length > Signature.BYTES) {
                MemorySegment.copy(data, 0, space.outgoing, Signature.BYTES, data.byteSize());
            }
            mesh.send(extra, space.outgoing, 0, length);
        }
    }

    /** Returns once the peer has made the send or receive that fits this one. A sender tells its tensor's shape. */
    void withOne(int peer, long ourSignature, long ourCount, long[] shape) throws IOException {
        state(ourSignature, ourCount, (long) shape.length * Long.BYTES);
        MemorySegment.copy(shape, 0, space.outgoing, Signature.WORD, Signature.BYTES, shape.length);
        long received = mesh.exchangeAny(peer, space.outgoing, length, space.incoming);
        long theirs = theirSignature(peer, received);
        long theirCount = space.incoming.get(Signature.WORD, Long.BYTES);
        boolean takesAny = theirs == Signature.ANY_TENSOR && theirCount == Signature.ANY_COUNT;
        if (takesAny
                ? Signature.sentType(signature) == null
                : theirs != Signature.counterpart(signature) || theirCount != count) {
            throw disagreementWith(peer, !Signature.isPairwise(theirs));
        }
    }

    /** Agrees to any send of the peer's, and returns a new tensor of its type and shape. */
    Tensor toWhateverIsSent(int peer) throws IOException {
        state(Signature.ANY_TENSOR, Signature.ANY_COUNT, 0);
        long received = mesh.exchangeAny(peer, space.outgoing, length, space.incoming);
        long theirs = theirSignature(peer, received);
        DType type = Signature.sentType(theirs);
        if (type == null) {
            throw disagreementWith(peer, !Signature.isPairwise(theirs));
        }
        long[] shape = new long[(int) (received - Signature.BYTES) / Long.BYTES];
        MemorySegment.copy(space.incoming, Signature.WORD, Signature.BYTES, shape, 0, shape.length);
        return Tensor.zeros(type, shape);
    }

    private void state(long ourSignature, long ourCount, long payload) {
        signature = ourSignature;
        count = ourCount;
        length = Signature.BYTES + payload;
        disputed = false;
        Signature.write(space.outgoing, 0, signature, count);
    }

    private long theirSignature(int peer, long received) throws RankFailedException {
        if (received < Signature.BYTES) {
            throw mesh.wrongLength(peer, received, Signature.BYTES);
        }
        return space.incoming.get(Signature.WORD, 0);
    }

    private void absorb(int peer, long received, MemorySegment result, long at) throws RankFailedException {
        if (hear(peer, received) && length > Signature.BYTES) {
            space.combiner.combine(
                    space.outgoing,
                    Signature.BYTES,
                    space.incoming,
                    Signature.BYTES,
                    result,
                    at,
                    length - Signature.BYTES);
        }
    }

    /** Returns whether everybody who has been heard of so far agrees. */
    private boolean hear(int peer, long received) throws RankFailedException {
        long theirs = theirSignature(peer, received);
        if (Signature.isPairwise(theirs)) {
            throw disagreementWith(peer, true);
        }
        if (theirs != signature || space.incoming.get(Signature.WORD, Long.BYTES) != count) {
            disputed = true;
            Signature.write(space.outgoing, 0, signature | Signature.DISPUTED, count);
        } else if (received != length) {
            throw mesh.wrongLength(peer, received, length);
        }
        return !disputed;
    }

    /** A send or receive that meets a collective leaves the other ranks out of step, which ends the group. */
    private DisagreementException disagreementWith(int peer, boolean fatal) {
        DisagreementException failure = new DisagreementException(mesh.operation + ": the ranks disagree: rank "
                + mesh.rank + " said " + Signature.describe(space.outgoing, 0) + "; rank " + peer + " said "
                + Signature.describe(space.incoming, 0) + (fatal ? ". The group is now closed." : ""));
        if (fatal) {
            mesh.fail(failure);
        }
        return failure;
    }

    private String gatherSignatures() throws IOException {
        MemorySegment all = MemorySegment.ofArray(new byte[mesh.size * Signature.BYTES]);
        Signature.write(all, (long) mesh.rank * Signature.BYTES, signature, count);
        ring.allGather(all);
        Map<String, List<Integer>> speakers = new LinkedHashMap<>();
        for (int rank = 0; rank < mesh.size; rank++) {
            speakers.computeIfAbsent(Signature.describe(all, (long) rank * Signature.BYTES), _ -> new ArrayList<>())
                    .add(rank);
        }
        StringJoiner text = new StringJoiner("; ");
        speakers.forEach((said, ranks) -> text.add(Names.ranks(ranks) + " said " + said));
        return text.toString();
    }
}
