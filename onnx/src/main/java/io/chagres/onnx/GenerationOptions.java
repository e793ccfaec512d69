package io.chagres.onnx;

import java.util.List;
import java.util.Set;

/**
 * How text is generated. Start from {@link TextGenerator#defaults()}. A value outside its range is an {@link
 * IllegalArgumentException}.
 *
 * @param maxNewTokens the most tokens after the prompt, from 1 up
 * @param temperature 0 to take the most likely token; otherwise tokens are drawn, and more evenly the higher this is
 * @param topK draws among this many of the most likely tokens; 0 for all
 * @param topP draws among the fewest tokens that together are this likely, above 0 and up to 1
 * @param seed decides the draws, together with the prompt
 * @param stopTokens ids that end a text, and are not part of it
 * @param stopTexts texts that end a text, and are not part of it
 */
public record GenerationOptions(
        int maxNewTokens,
        double temperature,
        int topK,
        double topP,
        long seed,
        Set<Integer> stopTokens,
        List<String> stopTexts) {
    /** Checks the ranges, and copies the collections. */
    public GenerationOptions {
        require(maxNewTokens >= 1, "maxNewTokens", maxNewTokens, "1 or more");
        require(temperature >= 0 && Double.isFinite(temperature), "temperature", temperature, "0 or more");
        require(topK >= 0, "topK", topK, "0 or more");
        require(topP > 0 && topP <= 1, "topP", topP, "above 0 and at most 1");
        require(stopTexts.stream().noneMatch(String::isEmpty), "stop", "empty", "some text");
        stopTokens = Set.copyOf(stopTokens);
        stopTexts = List.copyOf(stopTexts);
    }

    private static void require(boolean fits, String name, Object value, String expected) {
        if (!fits) {
            throw new IllegalArgumentException(
                    "the option " + name + " is " + value + ", but must be " + expected + ".");
        }
    }

    /** These options with another limit on length. */
    public GenerationOptions withMaxNewTokens(int count) {
        return new GenerationOptions(count, temperature, topK, topP, seed, stopTokens, stopTexts);
    }

    /** These options, drawing tokens at that temperature. */
    public GenerationOptions withSampling(double newTemperature, long newSeed) {
        return new GenerationOptions(maxNewTokens, newTemperature, topK, topP, newSeed, stopTokens, stopTexts);
    }

    /** These options with other limits on the tokens to draw from. */
    public GenerationOptions withTop(int k, double p) {
        return new GenerationOptions(maxNewTokens, temperature, k, p, seed, stopTokens, stopTexts);
    }

    /** These options with other stop tokens. */
    public GenerationOptions withStopTokens(Set<Integer> ids) {
        return new GenerationOptions(maxNewTokens, temperature, topK, topP, seed, ids, stopTexts);
    }

    /** These options with other stop texts. */
    public GenerationOptions withStopTexts(String... texts) {
        return new GenerationOptions(maxNewTokens, temperature, topK, topP, seed, stopTokens, List.of(texts));
    }
}
