package io.chagres.onnx;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.chagres.testing.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The models of the tests, and what Python gave for them. The scripts in native-build/reference write all but MiniLM. */
final class Fixtures {
    static final ObjectMapper JSON = new ObjectMapper();
    static final Path MINILM = Project.root().resolve("onnx/target/minilm");
    static final Path DECODER = resource("text/decoder");
    static final Path CLASSIFIER = resource("text/classifier");

    private Fixtures() {}

    static Path resource(String name) {
        return Project.root().resolve("onnx/src/test/resources").resolve(name);
    }

    static Path graph(String name) {
        return resource("graphs/" + name + ".onnx");
    }

    static JsonNode json(Path file) {
        try {
            return JSON.readTree(file.toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<String> texts(JsonNode list) {
        return list.valueStream().map(JsonNode::asText).toList();
    }

    /** Copies the files of one folder into another. */
    static Path copied(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.list(from)) {
            for (Path file : files.toList()) {
                Files.copy(file, to.resolve(file.getFileName()));
            }
        }
        return to;
    }

    /** Writes a file. Single quotes stand for double ones. */
    static void put(Path folder, String name, String json) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        Files.writeString(folder.resolve(name), json.replace('\'', '"'));
    }
}
