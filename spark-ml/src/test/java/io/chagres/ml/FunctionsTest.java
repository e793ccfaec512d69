package io.chagres.ml;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.chagres.memory.Budget;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Safetensors;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Model;
import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class FunctionsTest {
    private static final Map<String, Tensor> WEIGHTS =
            Map.of("weight", Tensor.of(new float[] {1, 2, 3, 4}, 2, 2), "bias", Tensor.of(new float[] {10, 20}));

    private final SparkSession spark = Sparks.spark();

    @TempDir
    Path folder;

    @Test
    void aFileOrAFolderBecomesAFunction() throws IOException {
        try (Model model = Model.of(Layers.dense(2, 2), WEIGHTS)) {
            model.save(folder.resolve("file"));
            NetworkModel.of(model).save(folder.resolve("folder").toString());
        }
        ModelFunctions.register(spark, "f", folder.resolve("file").toString());
        ModelFunctions.register(spark, "g", folder.resolve("folder").toUri().toString());
        Files.delete(folder.resolve("file"));
        assertThat(spark.sql("SELECT f(array(1, 1)), g(array(0.5, 0.0)), f(null), g(f(array(0F, 0F)))[0]")
                        .first()
                        .json())
                .containsSubsequence("[13.0,27.0]", "[10.5,21.5]", "null", "60.0");
        assertThatThrownBy(() ->
                        spark.sql("SELECT f(array(id, 2, 3)) FROM range(1)").first())
                .hasStackTraceContaining(
                        "f: its argument has a row of the shape [3] that does not fit the network: dense: it takes 2 values");
        assertThatThrownBy(() -> spark.sql("SELECT f('text')").first())
                .hasStackTraceContaining("f: its argument is string, but must be a vector");
    }

    /** The recipe in docs/spark-predict.md, on a {@code state_dict} for which PyTorch recorded a loss. */
    @Test
    void aPyTorchNetworkGivesPyTorchsResultInSql() {
        Map<String, Tensor> recorded =
                Safetensors.read(Project.root().resolve("tensor-core/src/test/resources/pytorch/float32.safetensors"));
        Map<String, Tensor> stateDict = new HashMap<>();
        List.of("0.weight", "0.bias", "2.weight", "2.bias")
                .forEach(name -> stateDict.put(name, recorded.get("first/" + name)));
        Layer network = Layers.sequential(Layers.dense(3, 6), Layers.gelu(), Layers.dense(6, 2), Layers.sigmoid());
        try (Model model = Model.of(network, stateDict)) {
            model.save(folder.resolve("net.safetensors"));
        }
        ModelFunctions.register(spark, "net", folder.resolve("net.safetensors").toString());

        JavaRDD<Tensor> x =
                Sparks.context().parallelize(List.of(recorded.get("x").narrow(0, 0, 8)), 1);
        Dataset<Row> predicted = TensorColumns.toArrays(spark, x, "x").selectExpr("net(x) AS p");
        Tensor error = TensorColumns.toTensors(predicted, "p", DType.FLOAT32, 8)
                .first()
                .subtract(recorded.get("y").narrow(0, 0, 8));
        assertThat(error.square().add(error.abs()).mean().item())
                .isCloseTo(recorded.get("losses").getDouble(0), within(1e-6));
    }

    @Test
    void manyTasksShareOneCopyOfTheModel() {
        try (Model model = Model.create(Layers.dense(1, 4_000_000), 1)) {
            model.save(folder.resolve("wide"));
        }
        ModelFunctions.register(spark, "wide", folder.resolve("wide").toString());
        long before = Budget.root().live();
        assertThat(spark.sql("SELECT sum(size(wide(id))) FROM range(0, 3, 1, 3)")
                        .first()
                        .getLong(0))
                .isEqualTo(12_000_000);
        assertThat(Budget.root().live() - before).isBetween(16_000_000L, 48_000_000L);
    }

    @Test
    void aBadModelIsReportedAtRegistration() throws IOException {
        Safetensors.write(folder.resolve("weights"), WEIGHTS);
        Files.writeString(folder.resolve("text"), "this is no model at all");
        Map.of("weights", "has weights and no network", "text", "text", "missing", "does not exist")
                .forEach((name, words) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> ModelFunctions.register(
                                spark, "bad", folder.resolve(name).toString()))
                        .withMessageContainingAll(
                                "cannot register the function bad",
                                folder.resolve(name).toString(),
                                words));
        assertThat(spark.catalog().functionExists("bad")).isFalse();
    }
}
