package io.chagres.ml.internal.models;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsReader$;
import org.json4s.JValue;
import scala.jdk.javaapi.CollectionConverters;

/**
 * A stage of Spark ML in its folder. It is read without a session, because settings name functions before there is one.
 *
 * @param parameters with their defaults. Each is one text, or those of an array.
 */
public record SavedStage(Path folder, String className, Map<String, List<String>> parameters) {
    private static final String STAGES = "stages";

    public static boolean isPipeline(FileSystem files, Path folder) throws IOException {
        return files.exists(new Path(folder, STAGES));
    }

    /** The stages of a pipeline in order, with those of a pipeline inside it in its place. */
    public static List<SavedStage> ofPipeline(FileSystem files, Path folder) throws IOException {
        List<Path> own = children(files, new Path(folder, STAGES), "\\d+_.*"); // The numbers are of one width.
        List<String> uids = read(files, folder).parameters.getOrDefault("stageUids", List.of());
        if (own.isEmpty() || own.size() != uids.size()) {
            throw new IOException(folder + " has " + own.size() + " stages, but its metadata names " + uids);
        }
        List<SavedStage> stages = new ArrayList<>();
        for (Path stage : own) {
            stages.addAll(isPipeline(files, stage) ? ofPipeline(files, stage) : List.of(read(files, stage)));
        }
        return stages;
    }

    public static SavedStage read(FileSystem files, Path folder) throws IOException {
        StringBuilder json = new StringBuilder();
        for (Path part : children(files, new Path(folder, "metadata"), "part-.*")) {
            try (InputStream in = files.open(part)) {
                json.append(new String(in.readAllBytes(), UTF_8));
            }
        }
        DefaultParamsReader.Metadata metadata;
        try {
            metadata = DefaultParamsReader$.MODULE$.parseMetadata(json.toString(), "");
        } catch (Exception e) { // Scala throws checked exceptions without declaring them.
            throw new IOException("the metadata of " + folder + " is damaged: " + e.getMessage(), e);
        }
        return new SavedStage(folder, metadata.className(), parameters(metadata));
    }

    /** The saved parameters, with their defaults. */
    public static Map<String, List<String>> parameters(DefaultParamsReader.Metadata metadata) {
        Map<String, List<String>> parameters = new HashMap<>();
        for (JValue section : List.of(metadata.defaultParams(), metadata.params())) {
            if (section.values() instanceof scala.collection.Map<?, ?> fields) {
                CollectionConverters.asJava(fields)
                        .forEach((name, value) -> parameters.put(name.toString(), texts(value)));
            }
        }
        return parameters;
    }

    private static List<String> texts(Object value) {
        return value instanceof scala.collection.Seq<?> array
                ? CollectionConverters.asJava(array).stream()
                        .map(String::valueOf)
                        .toList()
                : List.of(String.valueOf(value));
    }

    /** The columns that the stage reads, by the first of these parameters that names any. */
    public List<String> columns(String... names) throws IOException {
        return Arrays.stream(names)
                .map(name -> parameters.getOrDefault(name, List.of()))
                .filter(columns -> !columns.isEmpty())
                .findFirst()
                .orElseThrow(() -> new IOException("the metadata of " + folder + " names no input column"));
    }

    private static List<Path> children(FileSystem files, Path folder, String regex) throws IOException {
        return Arrays.stream(files.listStatus(folder))
                .map(FileStatus::getPath)
                .filter(path -> path.getName().matches(regex))
                .sorted()
                .toList();
    }
}
