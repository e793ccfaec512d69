package io.chagres.onnx.internal.text;

import io.chagres.memory.Scope;
import io.chagres.onnx.internal.runtime.Limits;
import io.chagres.onnx.internal.runtime.ModelFiles;
import io.chagres.onnx.internal.runtime.Port;
import io.chagres.onnx.internal.runtime.Session;
import io.chagres.onnx.internal.text.TokenInputs.Role;
import io.chagres.onnx.internal.text.TokenInputs.Row;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs a model that predicts the next token, step by step. Any thread may call.
 *
 * <p>Prompts share a batch if they are padded to the same length. A prompt's padding depends on nothing but itself, so
 * neither does any bit of its logits. Trials at loading find out whether this model allows padding and batches at all.
 */
public final class Decoder {
    /** What a sequence answers when it is complete. */
    public static final int END = -1;

    private static final int PAD_TO = 8;
    private static final int MOST_ROWS = 16;

    /** The first step gives logits for every token of the batch, which take 0.6 MB each at a vocabulary of 150,000. */
    private static final int MOST_TOKENS = 512;

    private static final String BRANCH = "use_cache_branch";
    private static final String LOGITS_KEPT = "num_logits_to_keep";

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
    private final List<Cache> caches;
    private final List<Port> switches;
    private final int[] outputs;
    private final int context;
    private final boolean padded;
    private final boolean batched;

    /**
     * Tries the model, so that a mistake shows now.
     *
     * @param context the most tokens that it takes
     * @param lastId the highest id of an ordinary token
     */
    public Decoder(Session session, Port logits, int context, int lastId) {
        this.session = session;
        this.context = context;
        List<Port> all = new ArrayList<>(session.signature.inputs());
        caches = all.stream()
                .filter(Cache::isInput)
                .map(port -> Cache.of(session, port))
                .toList();
        switches = all.stream()
                .filter(port -> port.name.equals(BRANCH) || port.name.equals(LOGITS_KEPT))
                .toList();
        all.removeIf(port -> Cache.isInput(port) || switches.contains(port));
        inputs = new TokenInputs(session, all);
        outputs = session.signature.select(
                Stream.concat(Stream.of(logits.name), caches.stream().map(Cache::output))
                        .toList());
        int[] first = {lastId, lastId / 2, lastId / 3};
        int[] second = {lastId / 5, lastId / 7, lastId / 2};
        float[] plain = requireDecoder(first, lastId);
        padded = inputs.has(Role.MASK)
                && passes(() -> isClose(plain, trial(PAD_TO, first).getFirst()));
        int length = padded ? PAD_TO : first.length;
        batched = passes(() -> Arrays.deepEquals(trial(length, first, second).toArray(), new Object[] {
            trial(length, first).getFirst(), trial(length, second).getFirst()
        }));
    }

    private float[] requireDecoder(int[] prompt, int lastId) {
        try {
            if (caches.isEmpty() && !isClose(firstLogits(lastId, lastId / 2), firstLogits(lastId, lastId / 3))) {
                throw ModelFiles.damaged(
                        session.file,
                        "it is no decoder, since its logits depend on later tokens. Masked"
                                + " language models and token classifiers are for OnnxModel");
            }
            float[] logits = trial(prompt.length, prompt).getFirst();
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
            Tensor logits =
                    step(List.of(new Row(ids, new int[0], 0, ids.length)), 0, ids.length, List.of(), Limits.none())[0];
            return logits.size(1) == ids.length ? logits.select(1, 0).toFloatArray() : new float[0];
        }
    }

    /** For each prompt, the logits of two steps in a row. */
    private List<float[]> trial(int length, int[]... prompts) {
        List<Trial> trials = Arrays.stream(prompts).map(Trial::new).toList();
        run(trials, length, Limits.none());
        return trials.stream().map(one -> one.logits).toList();
    }

    private static final class Trial implements Sequence {
        private final int[] prompt;
        private float[] logits = {};

        Trial(int[] prompt) {
            this.prompt = prompt;
        }

        @Override
        public int[] prompt() {
            return prompt;
        }

        @Override
        public int room() {
            return 2;
        }

        @Override
        public int next(float[] more) {
            int before = logits.length;
            logits = Arrays.copyOf(logits, before + more.length);
            System.arraycopy(more, 0, logits, before, more.length);
            return before == 0 ? prompt[0] : END;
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
    public void complete(List<? extends Sequence> sequences, Limits limits) {
        List<?> _ = Batches.byLength(sequences, this::paddedLength, batched ? MOST_ROWS : 1, MOST_TOKENS, batch -> {
            run(batch, paddedLength(batch.getFirst()), limits);
            return batch;
        });
    }

    /** Some models count the padding against their context. */
    private int paddedLength(Sequence sequence) {
        int length = sequence.prompt().length;
        int rounded = Math.ceilDiv(length, PAD_TO) * PAD_TO;
        return padded && (long) rounded + sequence.room() <= context ? rounded : length;
    }

    private void run(List<? extends Sequence> batch, int length, Limits limits) {
        List<Sequence> open = new ArrayList<>(batch);
        List<Row> rows =
                batch.stream().map(one -> leftPadded(one.prompt(), length)).toList();
        List<Tensor> past = List.of();
        Scope last = Scope.open();
        try {
            for (int end = length; !open.isEmpty(); end++) {
                Tensor[] results;
                try (Scope _ = last) { // A step's scope holds its cache until the next step has read it.
                    last = Scope.open();
                    results = step(rows, past.isEmpty() ? 0 : end - 1, end, past, limits);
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
    private Tensor[] step(List<Row> rows, int start, int end, List<Tensor> past, Limits limits) {
        Map<String, Tensor> feeds = inputs.fill(rows, start, end);
        for (int i = 0; i < caches.size(); i++) {
            feeds.put(caches.get(i).input().name, past.isEmpty() ? caches.get(i).empty(rows.size()) : past.get(i));
        }
        for (Port port : switches) {
            long[] shape = new long[Math.max(0, port.rank())];
            Arrays.fill(shape, 1);
            feeds.put(
                    port.name,
                    port.name.equals(BRANCH)
                            ? Tensor.full(DType.BOOL, past.isEmpty() ? 0 : 1, shape)
                            : Tensor.ones(DType.INT64, shape));
        }
        Tensor[] results = session.run(feeds, outputs, limits);
        if (results[0].ndim() != 3 || results[0].size(0) != rows.size() || results[0].size() == 0) {
            throw new IllegalArgumentException("its logits have the shape " + Arrays.toString(results[0].shape())
                    + ", and not [batch, tokens, vocabulary]");
        }
        return results;
    }
}
