package io.chagres.onnx;

import io.chagres.onnx.internal.tokens.Padding;
import io.chagres.onnx.internal.tokens.Template;
import java.util.Arrays;

/** The tokens of one text or pair, as a model takes them. It is immutable, and each array is a new one. */
public final class Encoding {
    private final Template.Filled tokens;
    private final Padding padding;
    private final int length;

    Encoding(Template.Filled tokens, Padding padding, int longestOfBatch) {
        this.tokens = tokens;
        this.padding = padding;
        this.length = Math.max(tokens.ids().length, padding.target(longestOfBatch));
    }

    /** The number of tokens, with padding. */
    public int length() {
        return length;
    }

    /** For the input {@code input_ids}. */
    public int[] ids() {
        return padded(tokens.ids(), padding.id());
    }

    /** For the input {@code token_type_ids}, which tells the texts of a pair apart. */
    public int[] typeIds() {
        return padded(tokens.types(), padding.type());
    }

    /** For the input {@code attention_mask}: 0 for padding, and otherwise 1. */
    public int[] attentionMask() {
        int[] ones = new int[tokens.ids().length];
        Arrays.fill(ones, 1);
        return padded(ones, 0);
    }

    private int[] padded(int[] values, int filler) {
        int[] all = new int[length];
        Arrays.fill(all, filler);
        System.arraycopy(values, 0, all, padding.left() ? length - values.length : 0, values.length);
        return all;
    }

    @Override
    public String toString() {
        return Arrays.toString(ids());
    }
}
