package io.chagres.onnx.internal.text;

import io.chagres.memory.Scope;
import io.chagres.onnx.internal.runtime.Cancellation;
import io.chagres.onnx.internal.runtime.ModelFiles;
import io.chagres.onnx.internal.runtime.Session;
import io.chagres.onnx.internal.runtime.ValueInfo;
import io.chagres.onnx.internal.text.TokenInputs.Row;
import io.chagres.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Runs a model that reads whole texts, and gives a vector for each. Any thread may call. */
public final class Encoder {
    /** Enough for matrix products at full speed, and few enough that what lies between them stays in the cache. */
    private static final int MAX_TOKENS = 512;

    private static final int LONGEST_TRIAL = 1024;

    /** The tokens of one text, without padding. */
    @SuppressWarnings("ArrayRecordComponent") // They are not compared.
    public record Tokens(int[] ids, int[] types) {}

    private final Session session;
    private final TokenInputs inputs;
    private final int[] output;
    private final Pooling pooling;
    private final int padId;
    private final int width;
    private final boolean batched;

    /**
     * Tries the model, so that a mistake shows now.
     *
     * @param pooling for an output with a vector for each token
     * @param lastId the highest id of an ordinary token
     */
    public Encoder(Session session, ValueInfo output, Pooling pooling, int padId, int lastId, int maxLength) {
        this.session = session;
        this.inputs = new TokenInputs(session);
        this.output = session.signature.select(List.of(output.name));
        this.pooling = pooling;
        this.padId = padId;
        if (inputs.fixedLength() != ValueInfo.FREE && !inputs.has(TokenInputs.Role.MASK)) {
            throw ModelFiles.damaged(
                    session.file,
                    "it takes exactly " + inputs.fixedLength()
                            + " tokens, and has no attention_mask to mark the padding. Export it with dynamic axes");
        }
        int few = Math.min(5, maxLength);
        List<Tokens> trials = List.of(trial(few, lastId, 0), trial(few, lastId / 2, 1), trial(few, lastId / 3, 2));
        List<float[]> alone = new ArrayList<>();
        trials.forEach(one -> alone.add(attempt(one, "Is tokenizer.json that of this model?")));
        width = alone.getFirst().length;
        float[] _ = attempt(
                trial(Math.min(maxLength, LONGEST_TRIAL), lastId, 1), "Set the option maxLength to what it takes.");
        batched = inputs.fixedRows() == ValueInfo.FREE && agreeInOneBatch(trials, alone);
    }

    /** The length that a model's inputs are fixed at, or else the most that an int holds. */
    public static int longest(Session session) {
        long fixed = new TokenInputs(session).fixedLength();
        return fixed == ValueInfo.FREE ? Integer.MAX_VALUE : Math.toIntExact(fixed);
    }

    private static Tokens trial(int length, int highest, int step) {
        return new Tokens(
                IntStream.range(0, length)
                        .map(i -> Math.max(0, highest - i * step))
                        .toArray(),
                new int[0]);
    }

    private float[] attempt(Tokens tokens, String remedy) {
        try {
            return run(List.of(tokens), Cancellation.none()).getFirst();
        } catch (IllegalArgumentException e) {
            throw ModelFiles.damaged(
                    session.file,
                    "it fails on a trial text of " + tokens.ids.length + " tokens, with ids up to " + tokens.ids[0]
                            + ". " + remedy + " The error is " + e.getMessage());
        }
    }

    /** A model that quantizes as it runs takes one scale for the whole batch, and some have a batch of one built in. */
    private boolean agreeInOneBatch(List<Tokens> trials, List<float[]> alone) {
        try {
            return Arrays.deepEquals(run(trials, Cancellation.none()).toArray(), alone.toArray());
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    /** The length of each vector. */
    public int width() {
        return width;
    }

    public boolean isBatched() {
        return batched;
    }

    /** A text of no tokens gives zeros. */
    public List<float[]> encode(List<Tokens> texts, Cancellation limits) {
        return Batches.byLength(
                texts,
                text -> text.ids.length,
                batched ? MAX_TOKENS : 1,
                MAX_TOKENS,
                batch -> batch.getFirst().ids.length == 0
                        ? batch.stream().map(_ -> new float[width]).toList()
                        : run(batch, limits));
    }

    private List<float[]> run(List<Tokens> texts, Cancellation limits) {
        int tokens = texts.getFirst().ids.length;
        int length = (int) Math.max(tokens, inputs.fixedLength());
        List<Row> rows = new ArrayList<>();
        for (Tokens text : texts) {
            int[] ids = Arrays.copyOf(text.ids, length);
            Arrays.fill(ids, tokens, length, padId);
            rows.add(new Row(ids, text.types, 0, tokens));
        }
        rows.addAll(Collections.nCopies((int) Math.max(0, inputs.fixedRows() - rows.size()), rows.getFirst()));
        try (Scope _ = Scope.open()) {
            Tensor result = session.run(inputs.fill(rows, 0, length, List.of()), output, limits)[0];
            boolean perToken = result.ndim() == 3 && result.size(1) == length;
            if ((result.ndim() != 2 && !perToken) || result.size(0) != rows.size()) {
                throw new IllegalArgumentException("the output has the shape " + Arrays.toString(result.shape())
                        + ", which is a vector neither for each text nor for each token");
            }
            List<float[]> vectors = new ArrayList<>();
            for (int row = 0; row < texts.size(); row++) {
                float[] values = result.select(0, row).toFloatArray();
                vectors.add(perToken ? pooling.pool(values, tokens, (int) result.size(2)) : values);
            }
            return vectors;
        }
    }
}
