package io.chagres.sql.internal.group;

/**
 * Decides whether a partial aggregation is worth its table. It stops looking groups up when its first rows hardly repeat a
 * key. It starts again, for good, once enough keys have repeated to matter, so a shuffle never has a tenth more rows.
 * For one thread.
 */
final class BypassPolicy {
    private static final int ROWS_BETWEEN_CHECKS = 1 << 17;
    private static final double STOP_ABOVE = 0.995;
    private static final double RESUME_BELOW = 0.94;

    private final DistinctCount distinct = new DistinctCount();
    private final long rowsBefore;
    private long rows;
    private long nextCheck = ROWS_BETWEEN_CHECKS;

    /** {@code rowsBefore} have been merged into groups that the first batches bring. */
    BypassPolicy(long rowsBefore) {
        this.rowsBefore = rowsBefore;
    }

    void see(Batch batch) {
        for (int i = 0; i < batch.count(); i++) {
            distinct.add(batch.hash(i));
        }
        rows += batch.count();
    }

    /** Whether enough rows have passed since the last check. */
    boolean isTimeToCheck() {
        boolean due = rows >= nextCheck;
        nextCheck = due ? rows + ROWS_BETWEEN_CHECKS : nextCheck;
        return due;
    }

    boolean shouldStop(long groups) {
        return groups > STOP_ABOVE * (double) (rowsBefore + rows);
    }

    boolean shouldResume() {
        return distinct.estimate() < RESUME_BELOW * (double) rows;
    }
}
