package io.chagres.examples.terasort;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.TaskCompletionListener;
import scala.Tuple2;

/** Records of the Sort Benchmark's format: a key of 10 bytes and a value of 90. */
public final class Gensort {
    public static final int KEY = 10;
    public static final int VALUE = 90;
    public static final int RECORD = KEY + VALUE;

    private Gensort() {}

    /** Random keys and values, the same on every run. */
    public static JavaPairRDD<byte[], byte[]> generate(JavaSparkContext spark, long records, int parts) {
        return spark.parallelize(IntStream.range(0, parts).boxed().toList(), parts)
                .flatMapToPair(part -> {
                    SplittableRandom random = new SplittableRandom(part);
                    return take(start(records, part + 1, parts) - start(records, part, parts), () -> {
                        byte[] key = new byte[KEY];
                        byte[] value = new byte[VALUE];
                        fill(key, random);
                        fill(value, random);
                        return new Tuple2<>(key, value);
                    });
                });
    }

    /** Several times as fast as {@code nextBytes}, which would be a good part of the time being compared. */
    private static void fill(byte[] bytes, SplittableRandom random) {
        for (int at = 0; at < bytes.length; at += Long.BYTES) {
            Summary.LONG.set(bytes, Math.min(at, bytes.length - Long.BYTES), random.nextLong());
        }
    }

    /** The records of a file that every executor sees. Hadoop's readers would take its name for a pattern. */
    public static JavaPairRDD<byte[], byte[]> read(JavaSparkContext spark, String file, long records, int parts) {
        return spark.parallelize(IntStream.range(0, parts).boxed().toList(), parts)
                .flatMapToPair(part -> {
                    long first = start(records, part, parts);
                    FileChannel channel = FileChannel.open(Path.of(file)).position(first * RECORD);
                    InputStream in = new BufferedInputStream(Channels.newInputStream(channel), 1 << 16);
                    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) _ -> close(in));
                    return take(
                            start(records, part + 1, parts) - first,
                            () -> new Tuple2<>(read(in, KEY, file), read(in, VALUE, file)));
                });
    }

    private static byte[] read(InputStream in, int length, String file) {
        byte[] bytes = new byte[length];
        try {
            if (in.readNBytes(bytes, 0, length) != length) {
                throw new IOException(file + " became shorter while it was being sorted");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes;
    }

    private static void close(InputStream in) {
        try {
            in.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static long start(long records, int part, int parts) {
        return records / parts * part + Math.min(part, records % parts);
    }

    private static <T> Iterator<T> take(long count, Supplier<T> source) {
        return new Iterator<>() {
            private long left = count;

            @Override
            public boolean hasNext() {
                return left > 0;
            }

            @Override
            public T next() {
                if (left-- <= 0) {
                    throw new NoSuchElementException();
                }
                return source.get();
            }
        };
    }
}
