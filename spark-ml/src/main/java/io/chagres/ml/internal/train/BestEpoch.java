package io.chagres.ml.internal.train;

import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.tensor.nn.Trainer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** The best epoch so far. Together with a trainer it makes a checkpoint, whose format docs/spark-ml.md has. */
public final class BestEpoch {
    private static final String FORMAT = "1";
    private static final String STATE = "state.properties";
    private static final String TRAINER = "trainer.safetensors";
    private static final String BEST = "best.safetensors";

    public double loss = Double.POSITIVE_INFINITY;
    public int epoch;

    /** Empty before the first validation, and on every rank but the first. */
    public byte[] model = new byte[0];

    byte[] checkpoint(Trainer trainer) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
            zip.setLevel(Deflater.NO_COMPRESSION);
            zip.putNextEntry(new ZipEntry(TRAINER));
            zip.write(ModelBytes.savedBy(trainer::save));
            zip.putNextEntry(new ZipEntry(BEST));
            zip.write(model);
            zip.putNextEntry(new ZipEntry(STATE));
            String state = "format=" + FORMAT + "\nbestLoss=" + loss + "\nbestEpoch=" + epoch + "\n";
            zip.write(state.getBytes(StandardCharsets.UTF_8));
        }
        return bytes.toByteArray();
    }

    /** Changes nothing if it throws. */
    public void restore(byte[] checkpoint, Trainer trainer) throws IOException {
        Map<String, byte[]> entries = new HashMap<>();
        try (ZipInputStream zip = new ZipInputStream(new ByteArrayInputStream(checkpoint))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                entries.put(entry.getName(), zip.readAllBytes());
            }
        }
        Properties state = new Properties();
        state.load(new StringReader(new String(entry(entries, STATE), StandardCharsets.UTF_8)));
        if (!FORMAT.equals(state.getProperty("format"))) {
            throw new IOException(
                    "its format is " + state.getProperty("format") + ", and this Chagres reads " + FORMAT);
        }
        double loss = Double.parseDouble(state.getProperty("bestLoss", ""));
        int epoch = Integer.parseInt(state.getProperty("bestEpoch", ""));
        byte[] saved = entry(entries, BEST);
        model = ModelBytes.load(entry(entries, TRAINER), TRAINER, file -> {
            trainer.restore(file);
            return saved;
        });
        this.loss = loss;
        this.epoch = epoch;
    }

    private static byte[] entry(Map<String, byte[]> entries, String name) throws IOException {
        byte[] bytes = entries.get(name);
        if (bytes == null) {
            throw new IOException("it lacks " + name);
        }
        return bytes;
    }
}
