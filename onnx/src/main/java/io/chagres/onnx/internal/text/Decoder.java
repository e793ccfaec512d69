package io.chagres.onnx.internal.text;

import io.chagres.memory.Scope;
import io.chagres.onnx.internal.runtime.Cancellation;
import io.chagres.onnx.internal.runtime.ModelFiles;
import io.chagres.onnx.internal.runtime.Session;
import io.chagres.onnx.internal.runtime.ValueInfo;
import io.chagres.onnx.internal.text.TokenInputs.Role;
import io.chagres.onnx.internal.text.TokenInputs.Row;
import io.chagres.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs a model that predicts the next token, step by step. Any thread may call.
 *
 * <p>Prompts share a batch if they are padded to the same length. A prompt's padding depends on nothing but itself, so
 * neither does any bit of its logits. Trials at loading find out whether this model allows padding, batches,
 * and a prompt in several pieces.
 */
public final class Decoder {
    /** What a sequence answers when it is complete. */
    public static final int END = -1;

    /** A step gives logits for each of its tokens, which take 0.6 MB each at a vocabulary of 150,000. */
    public static final int USUAL_PIECE = 256;

    private static final int WHOLE = Integer.MAX_VALUE;
    private static final int PAD_TO = 8;
    private static final int MAX_ROWS = 16;

    /** The most tokens in one batch. A prompt of several pieces exceeds it and so runs alone, which ONNX Runtime's fused attention requires. */
    private static final int MAX_TOKENS = 2 * USUAL_PIECE;

    /**
     * What the folder says of a model.
     *
     * @param context the most tokens that it takes
     * @param lastId the highest id of an ordinary token
     * @param causal whether it is known to be a decoder
     * @param piece the most tokens of a prompt in one step, if the model can add several to its cache; 8 or more
     */
    public record Facts(int context, int lastId, boolean causal, int piece) {}

    /** A text that grows. One thread asks it. */
    public interface Sequence {
        int[] prompt();

        /** The most tokens that may follow the prompt. */
        int room();

        /** The token to go on with, or {@link #END}. */
        int next(float[] logits);
    }

    private final Session session;
    private final TokenInputs inputs;
    private final List<KvCache> caches;
    private final int[] outputs;
    private final int context;
    private final int piece;
    private final boolean padded;
    private final boolean batched;

    /** Tries the model, so that a mistake shows now. */
    public Decoder(Session session, ValueInfo logits, Facts facts) {
        this.session = session;
        context = facts.context;
        inputs = new TokenInputs(session);
        caches = inputs.caches;
        outputs = session.signature.select(
                Stream.concat(Stream.of(logits.name), caches.stream().map(KvCache::output))
                        .toList());
        int last = facts.lastId;
        int[] prompt = {last, last / 2, last / 3, last / 4, last / 6};
        float[] plain = requireDecoder(prompt, facts);
        padded = inputs.has(Role.MASK) && passes(() -> isClose(plain, alone(new Trial(prompt, 2), PAD_TO, WHOLE)));
        boolean inPieces =
                !caches.isEmpty() && passes(() -> isClose(plain, alone(new Trial(prompt, 2), prompt.length, 3)));
        piece = inPieces ? facts.piece : WHOLE;
        int[] other = {last / 5, last / 7, last / 2, last, last / 9};
        batched = passes(() -> agreeInOneBatch(prompt, other));
    }

    /** The first row ends early, since the other must then find its part of the cache. */
    private boolean agreeInOneBatch(int[] first, int[] second) {
        int length = padded ? PAD_TO : first.length;
        List<Trial> both = List.of(new Trial(first, 2), new Trial(second, 3));
        run(both, length, WHOLE, Cancellation.none());
        return both.stream()
                .allMatch(one -> Arrays.equals(one.logits, alone(new Trial(one.prompt, one.steps), length, WHOLE)));
    }

    private float[] requireDecoder(int[] prompt, Facts facts) {
        int lastId = facts.lastId;
        // Later tokens do change the logits of a decoder that quantizes as it runs.
        boolean known = facts.causal || !caches.isEmpty();
        try {
            if (!known && !isClose(firstLogits(lastId, lastId / 2), firstLogits(lastId, lastId / 3))) {
                throw ModelFiles.damaged(
                        session.file,
                        "it is no decoder, since its logits depend on later tokens. Masked"
                                + " language models and token classifiers are for OnnxModel");
            }
            float[] logits = alone(new Trial(prompt, 2), prompt.length, WHOLE);
            if (logits.length / 2 <= lastId) {
                throw ModelFiles.damaged(
                        session.file,
                        "it gives " + logits.length / 2 + " logits, but tokenizer.json has ids up to " + lastId);
            }
            return logits;
        } catch (IllegalArgumentException e) {
            throw ModelFiles.damaged(
                    session.file,
                    "it fails on a trial prompt with ids up to " + lastId + ". Is it a decoder with"
                            + " dynamic axes, and is tokenizer.json its own? The error is " + e.getMessage());
        }
    }

    private float[] firstLogits(int... ids) {
        try (Scope _ = Scope.open()) {
            Tensor logits = step(
                    List.of(new Row(ids, new int[0], 0, ids.length)), 0, ids.length, List.of(), Cancellation.none())[0];
            return logits.size(1) == ids.length ? logits.select(1, 0).toFloatArray() : new float[0];
        }
    }

    private float[] alone(Trial trial, int length, int most) {
        run(List.of(trial), length, most, Cancellation.none());
        return trial.logits;
    }

    /** Collects the logits of some steps, one after the other. */
    private static final class Trial implements Sequence {
        private final int[] prompt;
        private final int steps;
        private float[] logits = {};

        Trial(int[] prompt, int steps) {
            this.prompt = prompt;
            this.steps = steps;
        }

        @Override
        public int[] prompt() {
            return prompt;
        }

        @Override
        public int room() {
            return steps;
        }

        @Override
        public int next(float[] more) {
            int before = logits.length;
            logits = Arrays.copyOf(logits, before + more.length);
            System.arraycopy(more, 0, logits, before, more.length);
            return logits.length / more.length < steps ? prompt[0] : END;
        }
    }

    private static boolean passes(BooleanSupplier trial) {
        try {
            return trial.getAsBoolean();
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    /** Whether they differ by no more than float32's rounding explains. */
    private static boolean isClose(float[] expected, float[] actual) {
        double scale = IntStream.range(0, expected.length)
                .mapToDouble(i -> Math.abs(expected[i]))
                .filter(Double::isFinite)
                .max()
                .orElse(0);
        return IntStream.range(0, expected.length)
                .allMatch(i -> expected[i] == actual[i] || Math.abs(expected[i] - actual[i]) <= 1e-4 * scale);
    }

    public boolean isBatched() {
        return batched;
    }

    /** Feeds each sequence logits until it ends. Every prompt must have a token, and room for another. */
    public void complete(List<? extends Sequence> sequences, Cancellation limits) {
        List<?> _ = Batches.byLength(sequences, this::paddedLength, batched ? MAX_ROWS : 1, MAX_TOKENS, batch -> {
            run(batch, paddedLength(batch.getFirst()), piece, limits);
            return batch;
        });
    }

    /** Some models count the padding against their context. */
    private int paddedLength(Sequence sequence) {
        int length = sequence.prompt().length;
        int rounded = Math.ceilDiv(length, PAD_TO) * PAD_TO;
        return padded && (long) rounded + sequence.room() <= context ? rounded : length;
    }

    /** The prompts are padded to {@code length}, and a step takes at most {@code most} of their tokens. */
    private void run(List<? extends Sequence> batch, int length, int most, Cancellation limits) {
        List<Sequence> open = new ArrayList<>(batch);
        List<Row> rows =
                batch.stream().map(one -> leftPadded(one.prompt(), length)).toList();
        List<Tensor> past = List.of();
        Scope last = Scope.open();
        try {
            for (int end = 0; !open.isEmpty(); ) {
                int start = past.isEmpty() ? 0 : end;
                end += Math.clamp(length - end, 1, most);
                Tensor[] results;
                try (Scope _ = last) { // A step's scope holds its cache until the next step has read it.
                    last = Scope.open();
                    results = step(rows, start, end, past, limits);
                }
                if (end < length) {
                    past = List.of(results).subList(1, results.length);
                    continue;
                }
                List<Integer> kept = new ArrayList<>();
                List<Row> longer = new ArrayList<>();
                for (int i = 0; i < open.size(); i++) {
                    int token = open.get(i)
                            .next(results[0].select(0, i).select(0, -1).toFloatArray());
                    if (token != END) {
                        kept.add(i);
                        longer.add(append(rows.get(i), token));
                    }
                }
                past = new ArrayList<>();
                for (int i = 0; i < caches.size() && !kept.isEmpty(); i++) {
                    past.add(
                            kept.size() == open.size()
                                    ? results[i + 1]
                                    : caches.get(i).keep(results[i + 1], kept));
                }
                open = kept.stream().map(open::get).toList();
                rows = longer;
            }
        } finally {
            last.close();
        }
    }

    /** The padding is masked, so any id will do. */
    private static Row leftPadded(int[] prompt, int length) {
        int[] ids = new int[length];
        System.arraycopy(prompt, 0, ids, length - prompt.length, prompt.length);
        return new Row(ids, new int[0], length - prompt.length, length);
    }

    private static Row append(Row row, int token) {
        int[] ids = row.to() < row.ids().length ? row.ids() : Arrays.copyOf(row.ids(), 2 * row.to());
        ids[row.to()] = token;
        return new Row(ids, row.types(), row.from(), row.to() + 1);
    }

    /** The logits, and then the caches. */
    private Tensor[] step(List<Row> rows, int start, int end, List<Tensor> past, Cancellation limits) {
        Tensor[] results = session.run(inputs.fill(rows, start, end, past), outputs, limits);
        if (results[0].ndim() != 3 || results[0].size(0) != rows.size() || results[0].size() == 0) {
            throw new IllegalArgumentException("its logits have the shape " + Arrays.toString(results[0].shape())
                    + ", and not [batch, tokens, vocabulary]");
        }
        return results;
    }
}
