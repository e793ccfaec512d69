package io.chagres.ml.internal.train;

import io.chagres.memory.Scope;
import io.chagres.ml.internal.models.ModelBytes;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.io.Safetensors;
import io.chagres.tensor.nn.Layers;
import io.chagres.tensor.nn.Model;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;

/** The weights that fine-tuning starts from. */
final class InitialWeights {
    private InitialWeights() {}

    /** The file of the recipe's first model with the weights at that location, or nothing if the location is empty. */
    static byte[] read(SparkContext spark, String location, Recipe recipe) {
        if (location.isEmpty()) {
            return new byte[0];
        }
        try (Scope temporary = Scope.open();
                Model model = Model.create(Layers.parse(recipe.network()), recipe.seed())) {
            Path path = new Path(location);
            FileSystem files = path.getFileSystem(spark.hadoopConfiguration());
            Path file = files.getFileStatus(path).isDirectory() ? new Path(path, ModelBytes.IN_SAVED_STAGE) : path;
            model.setWeights(merged(
                    model.weights(),
                    ModelBytes.load(ModelBytes.read(files, file), file.toString(), Safetensors::read)));
            return ModelBytes.savedBy(model::save);
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "fit: cannot start from the initialWeights " + location + ": " + e.getMessage(), e);
        }
    }

    /** Only a new head may stay as it is. A gap before a weight that was found would feed it values that it has never seen. */
    private static Map<String, Tensor> merged(Map<String, Tensor> own, Map<String, Tensor> given) {
        Map<String, Tensor> merged = new HashMap<>(own);
        // PyTorch's save_model keeps a tied weight under only one of its names.
        IdentityHashMap<Tensor, Tensor> tied = new IdentityHashMap<>();
        own.forEach((name, weight) -> tied.computeIfAbsent(weight, _ -> given.get(name)));
        List<String> fresh = new ArrayList<>();
        String freshLayer = "";
        for (Map.Entry<String, Tensor> weight : own.entrySet()) {
            String name = weight.getKey();
            String layer = name.substring(0, name.lastIndexOf('.') + 1);
            Tensor found = given.getOrDefault(name, tied.get(weight.getValue()));
            if (found == null
                    || !Arrays.equals(found.shape(), weight.getValue().shape())
                    || (!fresh.isEmpty() && layer.equals(freshLayer))) {
                fresh.add(name + " " + Arrays.toString(weight.getValue().shape()));
                freshLayer = layer;
            } else if (fresh.isEmpty()) {
                merged.put(name, found);
            } else {
                throw new IllegalArgumentException(
                        "it has " + name + ", but not " + fresh + " before it. Only the last layers may be new.");
            }
        }
        if (fresh.size() == own.size()) {
            throw new IllegalArgumentException(
                    "it has " + new TreeSet<>(given.keySet()) + ", and the network has " + fresh);
        }
        if (!fresh.isEmpty()) {
            TrainingLog.LOG.warn("These are not among the initialWeights, and start at random: {}", fresh);
        }
        return merged;
    }
}
