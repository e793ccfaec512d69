package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;
import java.util.Arrays;
import java.util.List;

/**
 * How texts are shortened.
 *
 * @param length the most tokens, with the special ones
 * @param strategy which text of a pair gives way, by its name in the file
 * @param left whether a text loses its start, and not its end
 */
public record Truncation(int length, String strategy, boolean left) {
    public static final int UNLIMITED = Integer.MAX_VALUE;

    static Truncation read(Json json) {
        return new Truncation(
                json.isNull() ? UNLIMITED : json.get("max_length").count(),
                json.get("strategy").choice("LongestFirst", "OnlyFirst", "OnlySecond"),
                json.get("direction").choice("Right", "Left").equals("Left"));
    }

    public Truncation to(int newLength) {
        return new Truncation(newLength, strategy, left);
    }

    /** Shortens one text or two, so that {@code added} special tokens still fit. */
    public List<int[]> apply(List<int[]> texts, int added) {
        int room = length - added;
        int first = texts.getFirst().length;
        int second = texts.size() == 1 ? 0 : texts.getLast().length;
        if ((long) first + second <= room) {
            return texts;
        }
        if (room < 0) {
            throw new IllegalArgumentException(
                    "encode: the limit of " + length + " tokens has no room for the " + added + " special ones");
        }
        if (texts.size() == 1) {
            return List.of(cut(texts.getFirst(), room));
        }
        int keptOfFirst = switch (strategy) {
            case "OnlyFirst" -> room - second;
            case "OnlySecond" -> first;
            // The shorter text keeps up to half of the room.
            default -> first <= second ? Math.min(first, room / 2) : room - Math.min(second, room / 2);
        };
        if ((strategy.equals("OnlyFirst") && keptOfFirst <= 0) || (strategy.equals("OnlySecond") && first >= room)) {
            throw new IllegalArgumentException("encode: the truncation " + strategy
                    + " shortens only one text, and the other leaves it none of the " + room + " tokens");
        }
        return List.of(cut(texts.getFirst(), keptOfFirst), cut(texts.getLast(), room - keptOfFirst));
    }

    private int[] cut(int[] ids, int kept) {
        return left ? Arrays.copyOfRange(ids, ids.length - kept, ids.length) : Arrays.copyOf(ids, kept);
    }
}
