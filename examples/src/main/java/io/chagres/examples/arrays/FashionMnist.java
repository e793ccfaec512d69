package io.chagres.examples.arrays;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;

/** Reads the gzipped IDX files of Fashion-MNIST. A part is {@code train} or {@code t10k}. */
final class FashionMnist {
    private FashionMnist() {}

    /** One row of 784 pixels, from 0 to 1, for each picture. */
    static Tensor pictures(String folder, String part) throws IOException {
        return read(folder, part + "-images-idx3-ubyte.gz", 16)
                .reshape(-1, 784)
                .astype(DType.FLOAT32)
                .divideInPlace(255);
    }

    static Tensor labels(String folder, String part) throws IOException {
        return read(folder, part + "-labels-idx1-ubyte.gz", 8).astype(DType.INT64);
    }

    private static Tensor read(String folder, String file, int headerBytes) throws IOException {
        try (InputStream in = new GZIPInputStream(Files.newInputStream(Path.of(folder, file)), 1 << 16)) {
            in.skipNBytes(headerBytes);
            Tensor bytes = Tensor.of(in.readAllBytes());
            return Tensor.wrap(bytes.segment(), DType.UINT8, bytes.size());
        }
    }
}
