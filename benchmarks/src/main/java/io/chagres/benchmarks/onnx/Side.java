package io.chagres.benchmarks.onnx;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import io.chagres.benchmarks.Median;
import io.chagres.memory.Scope;
import io.chagres.ml.ModelFunctions;
import io.chagres.onnx.Encoding;
import io.chagres.onnx.OnnxModel;
import io.chagres.onnx.Tokenizer;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;

/** A {@link io.chagres.benchmarks.Worker} for one task of {@link OnnxSuite}. Its twin is peers/onnx/peer.py. */
public final class Side {
    /** How many calls of the tiny model are timed together. */
    private static final int CALLS = 1000;

    private Side() {}

    public static void main(String[] arguments) throws Exception {
        Path model = Path.of(arguments[1]);
        Path folder = Path.of(arguments[2]);
        int threads = Integer.parseInt(arguments[3]);
        List<String> texts = Files.readAllLines(folder.resolve("texts"));
        Callable<Double> work = switch (arguments[0]) {
            case "tiny" -> tiny(model);
            case "tiny peer" -> tinyPeer(model);
            case "batch" -> batch(model, threads);
            case "sql" -> sql(model, texts, threads, folder);
            default -> tokenize((arguments[0].equals("bpe") ? folder : model).resolve("tokenizer.json"), texts);
        };
        for (String request; (request = IO.readln()) != null; ) {
            long end = System.nanoTime() + (long) (1e9 * Double.parseDouble(request.split(" ", -1)[0]));
            List<Double> times = new ArrayList<>();
            double total;
            do {
                long start = System.nanoTime();
                total = work.call();
                times.add((System.nanoTime() - start) / 1e3 / (arguments[0].startsWith("tiny") ? CALLS : 1));
            } while (System.nanoTime() < end);
            System.out.println("\ntime " + Median.of(times) + " " + total);
        }
        System.exit(0);
    }

    /** Both sides make their input once, and read one number of each output. */
    private static Callable<Double> tiny(Path file) {
        OnnxModel model = OnnxModel.load(file, 1);
        Map<String, Tensor> inputs = Map.of("x", Tensor.of(new float[] {1, 2, 3}, 1, 3));
        return () -> {
            double total = 0;
            for (int i = 0; i < CALLS; i++) {
                try (Scope _ = Scope.open()) {
                    total += Objects.requireNonNull(model.run(inputs).get("y")).getDouble(0, 1);
                }
            }
            return total;
        };
    }

    private static Callable<Double> tinyPeer(Path file) throws OrtException {
        OrtEnvironment environment = OrtEnvironment.getEnvironment();
        OrtSession.SessionOptions options = new OrtSession.SessionOptions();
        options.setIntraOpNumThreads(1);
        OrtSession session = environment.createSession(file.toString(), options);
        FloatBuffer values = ByteBuffer.allocateDirect(12)
                .order(ByteOrder.nativeOrder())
                .asFloatBuffer()
                .put(0, new float[] {1, 2, 3});
        Map<String, OnnxTensor> inputs = Map.of("x", OnnxTensor.createTensor(environment, values, new long[] {1, 3}));
        return () -> {
            double total = 0;
            for (int i = 0; i < CALLS; i++) {
                try (OrtSession.Result result = session.run(inputs)) {
                    total += ((OnnxTensor) result.get(0)).getFloatBuffer().get(1);
                }
            }
            return total;
        };
    }

    private static Callable<Double> batch(Path folder, int threads) {
        OnnxModel model = OnnxModel.load(folder, threads);
        Map<String, Tensor> inputs = Map.of(
                "input_ids",
                        Tensor.arange(DType.INT64, 2000, 2000 + 16 * 128, 1).reshape(16, 128),
                "attention_mask", Tensor.ones(DType.INT64, 16, 128),
                "token_type_ids", Tensor.zeros(DType.INT64, 16, 128));
        return () -> {
            try (Scope _ = Scope.open()) {
                return Math.abs(Objects.requireNonNull(model.run(inputs).get("output_0"))
                        .getDouble(15, 127, 0));
            }
        };
    }

    private static Callable<Double> sql(Path model, List<String> texts, int cores, Path folder) {
        SparkSession spark = SparkSession.builder()
                .master("local[" + cores + "]")
                .config("spark.ui.enabled", "false")
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.local.dir", folder.toString())
                .config("spark.sql.warehouse.dir", folder.resolve("warehouse").toString())
                .getOrCreate();
        spark.sparkContext().setLogLevel("ERROR");
        ModelFunctions.register(spark, "embed", model.toString());
        spark.createDataset(
                        JavaSparkContext.fromSparkContext(spark.sparkContext())
                                .parallelize(texts, cores)
                                .rdd(),
                        Encoders.STRING())
                .toDF("text")
                .cache()
                .createOrReplaceTempView("texts");
        return () -> spark.sql("SELECT sum(array_max(embed(text))) FROM texts")
                .first()
                .getDouble(0);
    }

    private static Callable<Double> tokenize(Path file, List<String> texts) {
        Tokenizer tokenizer = Tokenizer.load(file).withoutPadding().withoutTruncation();
        return () -> {
            long total = 0;
            for (Encoding encoding : tokenizer.encodeAll(texts)) {
                total += Arrays.stream(encoding.ids()).sum();
            }
            return (double) total;
        };
    }
}
