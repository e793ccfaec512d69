package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.function.Consumer;

/** Makes words of one text, from its delimiters and the stretches between them. For one thread. */
final class Pieces {
    /** What becomes of a delimiter. */
    enum Behavior {
        ISOLATED,
        REMOVED,
        MERGED_WITH_PREVIOUS,
        MERGED_WITH_NEXT,
        CONTIGUOUS;

        static Behavior read(Json json) {
            return switch (json.get("behavior")
                    .choice("Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous")) {
                case "Removed" -> REMOVED;
                case "MergedWithPrevious" -> MERGED_WITH_PREVIOUS;
                case "MergedWithNext" -> MERGED_WITH_NEXT;
                case "Contiguous" -> CONTIGUOUS;
                default -> ISOLATED;
            };
        }
    }

    private final String text;
    private final Behavior behavior;
    private final boolean invert;
    private final Consumer<String> words;

    /** The word that may yet grow, and whether its last piece was a delimiter. */
    private int start;

    private int end;
    private boolean afterDelimiter;

    /** With {@code invert}, the delimiters are what does not match. */
    Pieces(String text, Behavior behavior, boolean invert, Consumer<String> words) {
        this.text = text;
        this.behavior = behavior;
        this.invert = invert;
        this.words = words;
    }

    /** Call it for each match, in order. */
    void match(int from, int to) {
        if (end < from) {
            add(from, invert);
        }
        add(to, !invert);
    }

    void finish() {
        if (end < text.length()) {
            add(text.length(), invert);
        }
        emit();
    }

    private void add(int to, boolean delimiter) {
        boolean joins = switch (behavior) {
            case ISOLATED, REMOVED -> false;
            case MERGED_WITH_PREVIOUS -> delimiter && !afterDelimiter;
            case MERGED_WITH_NEXT -> afterDelimiter && !delimiter;
            case CONTIGUOUS -> delimiter == afterDelimiter;
        };
        if (!joins) {
            emit();
        }
        end = to;
        afterDelimiter = delimiter;
    }

    private void emit() {
        if (start < end && !(behavior == Behavior.REMOVED && afterDelimiter)) {
            words.accept(text.substring(start, end));
        }
        start = end;
    }
}
