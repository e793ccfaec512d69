package io.chagres.onnx;

import io.chagres.onnx.internal.runtime.ModelFiles;
import io.chagres.onnx.internal.runtime.Session;
import io.chagres.onnx.internal.runtime.ValueInfo;
import io.chagres.onnx.internal.text.Encoder;
import io.chagres.onnx.internal.text.KvCache;
import io.chagres.onnx.internal.text.ModelFolder;
import io.chagres.onnx.internal.text.Options;
import io.chagres.onnx.internal.text.Pooling;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;

/** What every kind of text model is made from. The tokenizer does not pad. */
record TextParts(ModelFolder folder, Options options, Tokenizer tokenizer, Session session) {
    static final String EMBED = "embed";
    static final String CLASSIFY = "classify";
    static final String GENERATE = "generate";

    /** BERT's, for a folder that names no limit. */
    private static final int USUAL_LENGTH = 512;

    /** What {@code make} returns owns the session. */
    static <T extends TextModel> T load(Path path, Map<String, String> given, Function<TextParts, T> make) {
        Options options = new Options(given);
        int threads = options.count("threads", 1, 1024).orElseGet(OnnxModel::defaultThreads);
        Path model = options.text("model")
                .map(name -> path.resolve(name.strip()))
                .orElseGet(() -> ModelFolder.findModel(path));
        Tokenizer tokenizer =
                Tokenizer.load(path.resolve(ModelFolder.TOKENIZER)).withoutPadding();
        String name = options.text("name")
                .orElse(String.valueOf(path.toAbsolutePath().normalize().getFileName()));
        Session session = Session.load(model, "onnx " + name, threads);
        try {
            return make.apply(new TextParts(new ModelFolder(path), options, tokenizer, session));
        } catch (RuntimeException | Error e) {
            session.close();
            throw e;
        }
    }

    /** The option, or else what the folder and the model's signature suggest. */
    String task() {
        return chosenTask().orElseGet(() -> {
            String architecture = folder.architecture();
            Optional<ValueInfo> logits = output(port -> port.name.equals("logits"));
            Optional<ValueInfo> hidden = output(port -> port.name.equals("last_hidden_state"));
            if ((!folder.modules().isNull() || hidden.isPresent()) && logits.isEmpty()) {
                return EMBED;
            }
            if (architecture.endsWith("ForSequenceClassification")
                    && output(port -> port.rank() == 3).isEmpty()) {
                return CLASSIFY;
            }
            if (logits.isPresent()) {
                return logits.get().rank() == 2 ? CLASSIFY : GENERATE;
            }
            return session.signature.inputs().stream().anyMatch(KvCache::isInput) ? GENERATE : EMBED;
        });
    }

    private Optional<String> chosenTask() {
        return options.choice("task", EMBED, CLASSIFY, GENERATE);
    }

    /** Refuses options that are not for this task. */
    void require(String task, List<String> ownOptions) {
        if (!chosenTask().orElse(task).equals(task)) {
            throw new IllegalArgumentException(
                    "the option task is '" + chosenTask().orElseThrow() + "', but this loads a model to " + task + ".");
        }
        options.allow(ownOptions, "a model whose task is " + task);
    }

    /** The first output of real numbers that passes a test. */
    Optional<ValueInfo> output(Predicate<ValueInfo> test) {
        return session.signature.outputs().stream()
                .filter(port -> port.dtype != null && port.dtype.isFloating() && test.test(port))
                .findFirst();
    }

    /** The output of that name, or else the first of that rank, or else the first whose rank is open. */
    ValueInfo output(String usualName, int rank, String meaning) {
        return output(port -> port.name.equals(usualName) && (port.rank() == rank || port.rank() < 0))
                .or(() -> output(port -> port.rank() == rank))
                .or(() -> output(port -> port.rank() < 0))
                .orElseThrow(() -> ModelFiles.damaged(
                        session.file,
                        "it has no output with " + meaning + ". It gives "
                                + ValueInfo.list(session.signature.outputs())));
    }

    /** Added tokens are passed over, since some were added after the model was trained. */
    int lastId() {
        int id = tokenizer.size() - 1;
        while (id > 0 && tokenizer.isAdded(id)) {
            id--;
        }
        return id;
    }

    /** The tokenizer, with the limit on length that an encoder of this folder has. */
    Tokenizer truncating() {
        int longest = Encoder.longest(session);
        int context = folder.context().orElse(Integer.MAX_VALUE);
        int limit = options.count("maxLength", 1, Math.min(longest, context))
                .or(folder::sentenceLength)
                .orElseGet(() -> Math.min(
                        context, tokenizer.maxLength().orElse(folder.context().orElse(USUAL_LENGTH))));
        return tokenizer.withTruncation(Math.min(limit, longest));
    }

    Encoder encoder(ValueInfo output, Pooling pooling, Tokenizer truncating) {
        return new Encoder(
                session,
                output,
                pooling,
                tokenizer.padId(),
                lastId(),
                truncating.maxLength().orElse(USUAL_LENGTH));
    }

    static Encoder.Tokens tokens(Tokenizer tokenizer, String text) {
        Encoding encoding = tokenizer.encode(text);
        return new Encoder.Tokens(encoding.ids(), encoding.typeIds());
    }
}
