package io.chagres.ml.internal.predict;

import io.chagres.memory.Scope;
import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.data.Numbers;
import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.ml.internal.models.SharedModel;
import io.chagres.ml.internal.models.TaskResources;
import io.chagres.tensor.Blas;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Batch;
import io.chagres.tensor.nn.Model;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A model on its way to the executors, each of which loads it once. Any thread may call. */
public final class Predictor implements Serializable {
    private static final long serialVersionUID = 1L;

    private final Broadcast<byte[]> file;
    private final SharedModel<Model> resident;
    private transient volatile int longestOutput;

    public Predictor(SparkContext spark, byte[] file) {
        this.file = JavaSparkContext.fromSparkContext(spark).broadcast(file);
        this.resident = new SharedModel<>(spark);
    }

    /** Frees the model in every JVM, until it is used again. */
    public void release() {
        resident.release();
        file.unpersist(false);
    }

    private static Model load(byte[] bytes) {
        TaskResources.declareContainer();
        try (Scope.Entry _ = Scope.automatic().enter()) { // Not on the budget of whoever comes first.
            Model model = ModelBytes.load(bytes, "the broadcast model", Model::load);
            LoggerFactory.getLogger(Predictor.class).info("Loaded {}", model);
            return model;
        }
    }

    /** How many numbers a prediction has, judging by those so far. The first call makes one. */
    int outputLength(List<Numbers> row, List<Cells> sources) {
        return longestOutput > 0
                ? longestOutput
                : predict(List.of(row), sources).getFirst().length;
    }

    /** The network's output for each of one or more rows, whose cells have one length for each input. */
    public List<double[]> predict(List<List<Numbers>> rows, List<Cells> sources) {
        return resident.use(() -> load(file.value()), model -> predict(model, rows, sources));
    }

    private List<double[]> predict(Model model, List<List<Numbers>> rows, List<Cells> sources) {
        TaskContext task = TaskContext.get();
        try (Scope temporary = Scope.open()) {
            Tensor output =
                    Blas.withThreads(task == null ? 1 : TaskResources.cpus(task), () -> run(model, rows, sources));
            double[] all = output.toDoubleArray();
            int width = all.length / rows.size();
            longestOutput = Math.max(longestOutput, width);
            List<double[]> results = new ArrayList<>();
            for (int row = 0; row < rows.size(); row++) {
                results.add(Arrays.copyOfRange(all, row * width, (row + 1) * width));
            }
            return results;
        }
    }

    /** Spark compares expressions to find common ones, also after it has sent them to a task. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Predictor predictor && file.id() == predictor.file.id();
    }

    @Override
    public int hashCode() {
        return Long.hashCode(file.id());
    }

    /** Says which input did not fit, if the network refuses it. */
    public static Tensor run(Model model, List<List<Numbers>> rows, List<Cells> sources) {
        Batch batch = Batch.of();
        for (int input = 0; input < rows.getFirst().size(); input++) {
            int column = input;
            batch = Numbers.append(
                    batch, rows.stream().map(row -> row.get(column)).toList());
        }
        Cells source = Cells.together(sources);
        List<Tensor> outputs;
        try {
            outputs = model.predict(batch);
        } catch (IllegalArgumentException e) {
            String shapes = rows.getFirst().stream()
                    .map(cell -> "[" + cell.length() + "]")
                    .collect(Collectors.joining(" and "));
            Cells.BadRowException wrong = source.wrong(
                    "has a row of the shape " + shapes + " that does not fit the network: " + e.getMessage());
            wrong.initCause(e);
            throw wrong;
        }
        if (outputs.size() != 1) {
            throw source.wrong("went to a network with " + outputs.size()
                    + " outputs, but on Spark it must have one. Join them with Layers.concat");
        }
        Tensor output = outputs.getFirst();
        if (output.ndim() == 0 || output.size(0) != rows.size()) {
            throw source.wrong("gave the network " + rows.size() + " rows, but its output has the shape "
                    + Arrays.toString(output.shape()) + ". The first axis must count rows");
        }
        return output;
    }
}
