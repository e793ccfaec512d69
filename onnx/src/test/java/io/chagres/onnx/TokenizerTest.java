package io.chagres.onnx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TokenizerTest {
    private static final JsonNode RECORDED = Fixtures.json(Fixtures.resource("text/tokenizer-cases.json"));
    private static final List<String> TEXTS = Fixtures.texts(RECORDED.get("texts"));

    @TempDir
    Path folder;

    static Stream<String> variants() {
        return RECORDED.get("cases").propertyStream().map(Map.Entry::getKey);
    }

    private Tokenizer changed(Path base, JsonNode changes) throws IOException {
        ObjectNode file = (ObjectNode) Fixtures.json(base.resolve("tokenizer.json"));
        changes.forEachEntry((name, value) -> {
            if (name.equals("model")) {
                file.withObject("model").setAll((ObjectNode) value);
            } else {
                file.set(name, value);
            }
        });
        Fixtures.JSON.writeValue(folder.resolve("tokenizer.json").toFile(), file);
        return Tokenizer.load(folder.resolve("tokenizer.json"));
    }

    private static long crc(String text) {
        CRC32 sum = new CRC32();
        sum.update(text.getBytes(UTF_8));
        return sum.getValue();
    }

    /** As in make-text-cases.py. */
    private static long checksum(Tokenizer tokenizer, List<String> texts) {
        return crc(tokenizer.encodeAll(texts).stream()
                .map(one -> one
                        + Arrays.toString(one.typeIds())
                        + Arrays.toString(one.attentionMask())
                        + tokenizer.decode(one.ids())
                        + tokenizer.decodeAll(one.ids()))
                .collect(Collectors.joining()));
    }

    private static String block(int index) {
        return IntStream.range(index * 4096, (index + 1) * 4096)
                .filter(c ->
                        (c < 0xD800 || c >= 0xE000) && (c < 0xA7CE || c >= 0xA7D5) && (c < 0x16EA0 || c >= 0x16ED4))
                .mapToObj(c -> "a" + Character.toString(c) + "\u0323 ")
                .collect(Collectors.joining());
    }

    @ParameterizedTest
    @MethodSource("variants")
    void idsMasksAndDecodedTextsAreThoseOfPython(String name) throws IOException {
        JsonNode expected = RECORDED.get("cases").get(name);
        String base = expected.get("folder").asText();
        Tokenizer tokenizer = changed(
                base.equals("minilm") ? Fixtures.MINILM : Fixtures.resource("text/" + base), expected.get("changes"));
        List<String> wrong = new ArrayList<>();
        for (int i = 0; i < expected.path("texts").size(); i++) {
            if (checksum(tokenizer, List.of(TEXTS.get(i)))
                    != expected.get("texts").get(i).asLong()) {
                wrong.add(TEXTS.get(i) + " " + tokenizer.encode(TEXTS.get(i)));
            }
        }
        for (int i = 0; i < expected.path("blocks").size(); i++) {
            if (checksum(tokenizer, List.of(block(i)))
                    != expected.get("blocks").get(i).asLong()) {
                wrong.add("the characters from U+%X".formatted(i * 4096));
            }
        }
        assertThat(wrong).isEmpty();
        StringBuilder pairs = new StringBuilder();
        for (int i = 0; i + 3 <= TEXTS.size(); i++) {
            Encoding pair = tokenizer.encode(
                    TEXTS.get(i),
                    i + 3 < TEXTS.size()
                            ? TEXTS.get(i + 3)
                            : String.join(" ", TEXTS).repeat(3));
            pairs.append(pair).append(Arrays.toString(pair.typeIds()));
        }
        assertThat(crc(pairs.toString()))
                .as("pairs")
                .isEqualTo(expected.get("pairs").asLong());
        if (expected.has("mixed")) {
            assertThat(checksum(tokenizer, Fixtures.texts(RECORDED.get("mixed"))))
                    .as("mixed")
                    .isEqualTo(expected.get("mixed").asLong());
        }
        if (expected.has("long")) {
            List<String> texts =
                    List.of(String.join(" ", TEXTS).repeat(300), "the".repeat(50_000), " ".repeat(50_000) + "x");
            assertThat(checksum(tokenizer, texts))
                    .as("long")
                    .isEqualTo(expected.get("long").asLong());
        }
    }

    @Test
    void truncationPaddingAndSpecialTokensCanBeChanged() {
        Tokenizer bert = Tokenizer.load(Fixtures.MINILM.resolve("tokenizer.json"));
        assertThat(bert.encode("Hello, world!").length()).isEqualTo(128);
        assertThat(bert.withoutPadding().encode("Hello, world!").ids())
                .containsExactly(101, 7592, 1010, 2088, 999, 102);
        assertThat(bert.withoutPadding()
                        .withTruncation(3)
                        .encode("Hello, world!")
                        .ids())
                .containsExactly(101, 7592, 102);
        assertThat(bert.withoutSpecialTokens().withPadding(9).encodeAll(List.of("hello", "hello world")))
                .hasToString("[[7592, 9], [7592, 2088]]");
        assertThat(bert.withoutTruncation().encode("a ".repeat(300)).length()).isEqualTo(302);
        assertThat(bert.id("[SEP]")).hasValue(102);
        assertThat(bert.token(7592)).hasValue("hello");
        assertThat(bert.decode(new int[] {-1, 7592, 1 << 30})).isEqualTo("hello");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> bert.withTruncation(2))
                .withMessageContaining("at least 3");
    }

    @Test
    void halfOfASurrogatePairIsTheReplacementCharacter() {
        Tokenizer bytes = Tokenizer.load(Fixtures.DECODER.resolve("tokenizer.json"));
        assertThat(bytes.decode(bytes.encode("a" + (char) 0xd83d + "b").ids())).isEqualTo("a\ufffdb");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"model": {"type": "Unigram"}}                              | model is 'Unigram', which Chagres does not have
            {"model": {"byte_fallback": true}}                          | model.byte_fallback is 'true'
            {"model": {"dropout": 0.1}}                                 | model.dropout is '0.1'
            {"model": {"merges": [["a", "nothing"]]}}                   | model.merges[0] needs the token 'nothing'
            {"model": {"vocab": {"a": -1}}}                             | model.vocab.a is -1
            {"normalizer": {"type": "Sequence", "normalizers": [{"type": "Precompiled"}]}} | normalizer.normalizers[0].type is 'Precompiled'
            {"pre_tokenizer": {"type": "Metaspace"}}                    | pre_tokenizer.type is 'Metaspace'
            {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "("}}} | pre_tokenizer.pattern.Regex is no regular expression
            {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "[[:alpha:]]"}}} | uses [:alpha:]
            {"post_processor": {"type": "Other"}}                       | post_processor.type is 'Other'
            {"decoder": {"type": "CTC"}}                                | decoder.type is 'CTC'
            {"truncation": {"max_length": "long"}}                      | truncation.max_length must be a number
            """)
    void whatWeLackIsRefusedByName(String changes, String message) {
        assertThatThrownBy(() -> changed(Fixtures.DECODER, Fixtures.JSON.readTree(changes)))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContainingAll("tokenizer.json", message);
    }

    @Test
    void aFileIsReadAsEditorsSaveItAndOtherFilesAreRefused() throws IOException {
        Path original = Fixtures.CLASSIFIER.resolve("tokenizer.json");
        Path file = folder.resolve("tokenizer.json");
        Files.writeString(
                file, "\ufeff" + Fixtures.json(original).toPrettyString().replace("\n", "\r\n"));
        assertThat(checksum(Tokenizer.load(file), TEXTS)).isEqualTo(checksum(Tokenizer.load(original), TEXTS));
        for (var bad : Map.of(
                        "",
                        "it is empty",
                        "<html>",
                        "not JSON",
                        "{\"a\": [",
                        "not JSON",
                        "{}",
                        "no tokenizer.json",
                        "[]",
                        "must be an object",
                        "[".repeat(100_000),
                        "not JSON")
                .entrySet()) {
            Files.writeString(file, bad.getKey());
            assertThatThrownBy(() -> Tokenizer.load(file))
                    .isInstanceOf(UncheckedIOException.class)
                    .hasMessageContaining(bad.getValue());
        }
    }
}
