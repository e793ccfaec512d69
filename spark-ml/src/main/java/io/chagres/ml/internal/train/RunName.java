package io.chagres.ml.internal.train;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.List;

/**
 * The name of a run's folder of checkpoints, {@code run-FINGERPRINT-FIT-ROWS}, and which other names are the same run.
 *
 * @param fingerprint of the set-up and of the rows in their order
 * @param fit of the call of {@code fit}, so that no call writes into another's folder
 * @param rows of the rows in any order. When Spark computes lost rows again, it may give them in another order, and that
 *     must not cost a call its own progress
 */
public record RunName(String fingerprint, String fit, String rows) {
    /** Sums over all rows, which do not depend on which rank holds which. */
    private record Sums(long count, List<Long> ordered, List<Long> unordered) {}

    /** Every rank must call it. */
    public static RunName of(RankTask job, List<DType> types, Shard training, Shard validation, ProcessGroup group)
            throws IOException {
        CheckpointPlan plan = job.checkpoints();
        RowPacker packer = job.packer();
        Sums one = sums(training, group);
        Sums other = sums(validation, group);
        List<Object> shape = List.of(types, packer.widths(), packer.reader().features(), one.count, other.count);
        return new RunName(
                Digests.of(
                        List.of(plan.setup(), shape, one.ordered, other.ordered).toString()),
                plan.fit(),
                Digests.of(List.of(shape, one.unordered, other.unordered).toString())
                        .substring(0, 16));
    }

    private static Sums sums(Shard shard, ProcessGroup group) throws IOException {
        MessageDigest sha = Digests.sha256();
        long[] own = new long[4];
        shard.forEachRow((row, number) -> {
            byte[] alone = sha.digest(row);
            sha.update(ByteBuffer.allocate(Long.BYTES).putLong(number).array());
            add(sha.digest(alone), own, 0);
            add(alone, own, 2);
        });
        long[] all = group.sum(Tensor.of(own)).toLongArray();
        return new Sums(shard.total(), List.of(all[0], all[1]), List.of(all[2], all[3]));
    }

    private static void add(byte[] digest, long[] sums, int at) {
        ByteBuffer words = ByteBuffer.wrap(digest);
        sums[at] += words.getLong();
        sums[at + 1] += words.getLong();
    }

    public String folder() {
        return "run-" + fingerprint + "-" + fit + "-" + rows;
    }

    public boolean isSameRun(String folder) {
        return hasFingerprint(folder) || folder.endsWith("-" + fit + "-" + rows);
    }

    boolean isSameFit(String folder) {
        return folder.contains("-" + fit + "-");
    }

    /** The name to use after resuming from that folder. A run that has seen its rows in two orders gets a fingerprint of its own. */
    public RunName after(String folder) {
        return isSameFit(folder) && !hasFingerprint(folder) ? new RunName("mixed" + fit, fit, rows) : this;
    }

    private boolean hasFingerprint(String folder) {
        return folder.startsWith("run-" + fingerprint + "-");
    }
}
