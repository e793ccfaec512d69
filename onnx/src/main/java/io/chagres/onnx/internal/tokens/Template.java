package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.ArrayList;
import java.util.List;

/** The {@code post_processor} of a tokenizer: where its special tokens go around one text or two, and their type ids. */
public record Template(List<Part> single, List<Part> pair) {
    private static final int FIRST = -1;
    private static final int SECOND = -2;
    private static final Template PLAIN = new Template(parts(0, FIRST), join(parts(0, FIRST), parts(1, SECOND)));

    /** A special token's id, or one of the texts. */
    record Part(int id, int type) {}

    /** Ids, and the type id of each. */
    @SuppressWarnings("ArrayRecordComponent") // It only carries two results.
    public record Filled(int[] ids, int[] types) {}

    static Template read(Json json) {
        if (json.isNull()) {
            return PLAIN;
        }
        return switch (json.get("type").text()) {
            case "ByteLevel" -> PLAIN; // It only changes offsets.
            case "BertProcessing" -> {
                List<Part> first = parts(0, id(json, "cls"), FIRST, id(json, "sep"));
                yield new Template(first, join(first, parts(1, SECOND, id(json, "sep"))));
            }
            case "RobertaProcessing" -> {
                List<Part> first = parts(0, id(json, "cls"), FIRST, id(json, "sep"));
                yield new Template(first, join(first, parts(0, id(json, "sep"), SECOND, id(json, "sep"))));
            }
            case "TemplateProcessing" -> new Template(parts(json, "single"), parts(json, "pair"));
            case "Sequence" -> {
                List<Template> steps = json.get("processors").items().stream()
                        .map(Template::read)
                        .filter(step -> !step.equals(PLAIN))
                        .toList();
                if (steps.size() > 1) {
                    throw json.wrong("is a Sequence of several templates, and Chagres applies only one");
                }
                yield steps.isEmpty() ? PLAIN : steps.getFirst();
            }
            default ->
                throw json.get("type")
                        .unsupported("TemplateProcessing, BertProcessing, RobertaProcessing, ByteLevel, Sequence");
        };
    }

    private static int id(Json json, String name) {
        return json.get(name).pair().getLast().count();
    }

    private static List<Part> parts(int type, int... ids) {
        List<Part> parts = new ArrayList<>();
        for (int id : ids) {
            parts.add(new Part(id, type));
        }
        return parts;
    }

    private static List<Part> join(List<Part> first, List<Part> second) {
        List<Part> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }

    private static List<Part> parts(Json json, String name) {
        List<Part> parts = new ArrayList<>();
        for (Json piece : json.get(name).items()) {
            Json text = piece.get("Sequence");
            if (!text.isNull()) {
                String which = name.equals("pair")
                        ? text.get("id").choice("A", "B")
                        : text.get("id").choice("A");
                parts.add(new Part(
                        which.equals("A") ? FIRST : SECOND, text.get("type_id").count(0)));
                continue;
            }
            Json token = piece.get("SpecialToken");
            Json ids = json.get("special_tokens").get(token.get("id").text()).get("ids");
            if (ids.isNull()) {
                throw ids.wrong("is missing");
            }
            ids.items()
                    .forEach(id ->
                            parts.add(new Part(id.count(), token.get("type_id").count(0))));
        }
        if (name.equals("single") && parts.stream().noneMatch(part -> part.id == FIRST)) {
            throw json.get(name).wrong("has no place for the text");
        }
        return parts;
    }

    /** How many special tokens go with that many texts. */
    public int added(int texts) {
        int count = 0;
        for (Part part : texts == 1 ? single : pair) {
            count += part.id >= 0 ? 1 : 0;
        }
        return count;
    }

    /** For the ids of one text or two. */
    public Filled fill(List<int[]> texts, boolean special) {
        Ids ids = new Ids();
        Ids types = new Ids();
        for (Part part : texts.size() == 1 ? single : pair) {
            if (part.id < 0 || special) {
                for (int id : part.id < 0 ? texts.get(FIRST - part.id) : new int[] {part.id}) {
                    ids.add(id);
                    types.add(part.type);
                }
            }
        }
        return new Filled(ids.toArray(), types.toArray());
    }
}
