package io.chagres.examples.train;

import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.Vectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Grey pictures of 28 by 28 pixels, each of one of ten classes. */
public final class Pictures {
    public static final Path DEBIAN = Path.of("/usr/share/datasets/fashion-mnist");
    public static final int PIXELS = 28 * 28;
    public static final int CLASSES = 10;

    private final byte[] pixels;
    private final byte[] labels;

    private Pictures(byte[] pixels, byte[] labels) {
        this.pixels = pixels;
        this.labels = labels;
    }

    /** The part named {@code train} or {@code t10k} of a folder in MNIST's layout. */
    public static Pictures read(Path folder, String part) throws IOException {
        byte[] pixels = idx(folder.resolve(part + "-images-idx3-ubyte"), 3, PIXELS);
        byte[] labels = idx(folder.resolve(part + "-labels-idx1-ubyte"), 1, 1);
        if (pixels.length / PIXELS != labels.length || labels.length == 0) {
            throw new IOException(folder + " has " + pixels.length / PIXELS + " " + part + " pictures and "
                    + labels.length + " labels");
        }
        return new Pictures(pixels, labels);
    }

    private static byte[] idx(Path plain, int axes, int itemBytes) throws IOException {
        boolean zipped = !Files.exists(plain);
        Path file = zipped ? Path.of(plain + ".gz") : plain;
        if (!Files.isRegularFile(file)) {
            throw new IOException("there is no file " + plain + ", with or without .gz");
        }
        try (InputStream raw = Files.newInputStream(file);
                DataInputStream in = new DataInputStream(zipped ? new GZIPInputStream(raw, 1 << 16) : raw)) {
            int magic = in.readInt();
            long bytes = (long) in.readInt() * itemBytes;
            if (magic != 0x800 + axes
                    || bytes < 0
                    || bytes > 1 << 30
                    || (axes == 3 && (long) in.readInt() * in.readInt() != itemBytes)) {
                throw new IOException(file + " is no IDX file of " + (axes == 3 ? "28 by 28 pictures" : "labels"));
            }
            byte[] data = in.readNBytes((int) bytes);
            if (data.length < bytes || in.read() >= 0) {
                throw new IOException(file + " is truncated or damaged: its header announces " + bytes + " bytes");
            }
            return data;
        } catch (EOFException | ZipException e) {
            throw new IOException(file + " is truncated or damaged");
        }
    }

    /** Each class is a fixed pattern under heavy noise. */
    public static Pictures generate(int count, long seed) {
        int[] patterns = new SplittableRandom(0).ints(CLASSES * PIXELS, 0, 40).toArray();
        SplittableRandom random = new SplittableRandom(seed);
        Pictures pictures = new Pictures(new byte[count * PIXELS], new byte[count]);
        for (int row = 0; row < count; row++) {
            int label = random.nextInt(CLASSES);
            pictures.labels[row] = (byte) label;
            for (int i = 0; i < PIXELS; i++) {
                pictures.pixels[row * PIXELS + i] = (byte) (patterns[label * PIXELS + i] + random.nextInt(200));
            }
        }
        return pictures;
    }

    public int count() {
        return labels.length;
    }

    /** With the columns {@code features}, from 0 to 1, and {@code label}. */
    public Dataset<Row> toDataset(SparkSession spark, int partitions) {
        JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
        Broadcast<byte[][]> shared = context.broadcast(new byte[][] {pixels, labels});
        JavaRDD<Row> rows = context.parallelize(
                        IntStream.range(0, count()).boxed().toList(), partitions)
                .map(row -> {
                    byte[][] data = shared.value();
                    double[] features = new double[PIXELS];
                    for (int i = 0; i < PIXELS; i++) {
                        features[i] = Byte.toUnsignedInt(data[0][row * PIXELS + i]) / 255.0;
                    }
                    return RowFactory.create(Vectors.dense(features), (double) data[1][row]);
                });
        return spark.createDataFrame(
                rows,
                new StructType().add("features", SQLDataTypes.VectorType()).add("label", DataTypes.DoubleType));
    }
}
