package io.chagres.ml.internal.text;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/** Files on their way to the executors, in broadcasts that are small enough for Spark to spill one by one. */
public record SharedFiles(Map<String, List<Broadcast<byte[]>>> pieces) implements Serializable {
    private static final int PIECE_BYTES = 16 << 20;

    /** Opens a file, given its path from the folder. */
    public interface Target {
        OutputStream create(String name) throws IOException;
    }

    static SharedFiles of(SparkContext spark, Path folder, Iterable<String> names) throws IOException {
        Map<String, List<Broadcast<byte[]>>> pieces = new LinkedHashMap<>();
        for (String name : names) {
            List<Broadcast<byte[]>> file = new ArrayList<>();
            try (InputStream in = Files.newInputStream(folder.resolve(name))) {
                for (byte[] piece = in.readNBytes(PIECE_BYTES); piece.length > 0; piece = in.readNBytes(PIECE_BYTES)) {
                    file.add(JavaSparkContext.fromSparkContext(spark).broadcast(piece));
                }
            }
            pieces.put(name, file);
        }
        return new SharedFiles(pieces);
    }

    public void writeTo(Target target) throws IOException {
        for (Map.Entry<String, List<Broadcast<byte[]>>> file : pieces.entrySet()) {
            try (OutputStream out = target.create(file.getKey())) {
                for (Broadcast<byte[]> piece : file.getValue()) {
                    out.write(piece.value());
                }
            }
        }
    }

    /** Removes the executors' copies, which they fetch again if they must. */
    void release() {
        pieces.values().forEach(file -> file.forEach(piece -> piece.unpersist(false)));
    }
}
