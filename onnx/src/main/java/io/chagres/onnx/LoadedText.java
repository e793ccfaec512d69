package io.chagres.onnx;

import io.chagres.onnx.internal.runtime.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The session and the tokenizer that every kind of {@link TextModel} owns. */
abstract class LoadedText {
    private final Session session;
    private final Tokenizer tokenizer;

    LoadedText(Session session, Tokenizer tokenizer) {
        this.session = session;
        this.tokenizer = tokenizer;
    }

    /** Checks a call, and prepares each of its texts. */
    final <T> List<T> prepare(String operation, List<String> texts, Function<String, T> work) {
        session.requireOpen(operation);
        List<T> prepared = new ArrayList<>(texts.size());
        for (String text : texts) {
            if (text == null) {
                throw new NullPointerException(operation + ": the text at index " + prepared.size() + " is null");
            }
            prepared.add(work.apply(text));
        }
        return prepared;
    }

    /** The tokenizer, with the limit on length that this model applies. */
    public Tokenizer tokenizer() {
        return tokenizer;
    }

    /** As {@link OnnxModel#close}. A call that has more batches or tokens to go then throws. */
    public void close() {
        session.close();
    }
}
