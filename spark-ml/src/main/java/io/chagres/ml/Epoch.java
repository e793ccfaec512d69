package io.chagres.ml;

import java.util.Locale;

/**
 * The progress of training after one pass over the rows.
 *
 * @param number counted from 1
 * @param loss the mean over the epoch's batches, weighted by rows
 * @param validationLoss NaN if there are no validation rows
 */
public record Epoch(int number, double loss, double validationLoss, double rowsPerSecond) {
    @Override
    public String toString() {
        String validation = Double.isNaN(validationLoss)
                ? ""
                : String.format(Locale.ROOT, ", validation loss %.4g", validationLoss);
        return String.format(
                Locale.ROOT, "epoch %d: loss %.4g%s, %,.0f rows/s", number, loss, validation, rowsPerSecond);
    }
}
