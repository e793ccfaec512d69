package io.chagres.onnx.internal.tokens;

import io.chagres.onnx.internal.json.Json;

/**
 * How encodings are filled up.
 *
 * @param length a number of tokens, {@link #LONGEST} or {@link #NONE}
 * @param multiple what that is rounded up to a multiple of
 */
public record Padding(int length, int multiple, boolean left, int id, int type) {
    public static final int NONE = 0;
    public static final int LONGEST = -1;

    private static final int MOST = 1 << 24;

    static Padding read(Json json) {
        Json strategy = json.get("strategy");
        if (strategy.isText()) {
            String _ = strategy.choice("BatchLongest");
        }
        int length = json.isNull()
                ? NONE
                : strategy.isText() ? LONGEST : strategy.get("Fixed").count();
        int multiple = Math.max(1, json.get("pad_to_multiple_of").count(1));
        if (Math.max(length, multiple) > MOST) {
            throw json.wrong("asks for more than " + MOST + " tokens");
        }
        return new Padding(
                length,
                multiple,
                json.get("direction").choice("Right", "Left").equals("Left"),
                json.get("pad_id").count(0),
                json.get("pad_type_id").count(0));
    }

    public Padding to(int newLength, int newId) {
        return new Padding(newLength, multiple, left, newId, type);
    }

    /** The length to fill up to, in a batch whose longest encoding has that many tokens. */
    public int target(int longest) {
        return Math.ceilDiv(length == LONGEST ? longest : length, multiple) * multiple;
    }
}
