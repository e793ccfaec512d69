package io.chagres.onnx;

import io.chagres.ffi.NativeSettings;
import io.chagres.onnx.internal.runtime.ExternalWeights;
import io.chagres.onnx.internal.runtime.Session;
import io.chagres.onnx.internal.runtime.ValueInfo;
import io.chagres.onnx.internal.text.ModelFolder;
import io.chagres.tensor.Tensor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An ONNX model on ONNX Runtime, from tensors to tensors. Any number of threads may run it at once.
 *
 * <p>Its weights and working memory are charged to a budget of its own, {@code onnx NAME}, inside the budget of the scope
 * in which it is loaded. It does not end with that scope: close it.
 */
public final class OnnxModel implements AutoCloseable {
    private static final int MAX_THREADS = 1024;

    private final Session session;
    private final int @Nullable [] allOutputs;

    private OnnxModel(Session session) {
        this.session = session;
        allOutputs = session.signature.outputs().stream().allMatch(port -> port.dtype != null)
                ? session.signature.select(List.of())
                : null;
    }

    /**
     * Loads a model with the external weight files that it names. All are read now, so later changes to them have no effect.
     * A run uses as many threads as {@code chagres.threads} allows, which on a Spark executor is {@code spark.task.cpus}.
     *
     * @param file the model, or a folder with {@code model.onnx}
     * @throws java.io.UncheckedIOException if a file is missing or damaged, or the model has an input that no tensor can hold
     * @throws io.chagres.memory.BudgetExceededException if the weights do not fit
     */
    public static OnnxModel load(Path file) {
        return load(file, defaultThreads());
    }

    /**
     * Like {@link #load(Path)}.
     *
     * @param threads how many compute for one run, the caller included. Runs at the same time share all but their callers.
     */
    public static OnnxModel load(Path file, int threads) {
        if (threads < 1 || threads > MAX_THREADS) {
            throw new IllegalArgumentException(
                    "load: threads is " + threads + ", but must be from 1 to " + MAX_THREADS);
        }
        Path model = Files.isDirectory(file) ? ModelFolder.findModel(file) : file;
        return new OnnxModel(Session.load(model, "onnx " + file.getFileName(), threads));
    }

    static int defaultThreads() {
        return NativeSettings.ofProcess().threads();
    }

    /**
     * The files in which a model keeps weights, as paths from its own folder. They need not exist.
     *
     * @throws java.io.UncheckedIOException if this is no model, or it names a file outside that folder
     */
    public static List<String> weightFiles(Path file) {
        return List.copyOf(ExternalWeights.of(file).keySet());
    }

    /** What a run must be given, in the model's order. */
    public List<TensorInfo> inputs() {
        return session.signature.inputs().stream().map(TensorInfo::new).toList();
    }

    /** What a run gives, in the model's order. */
    public List<TensorInfo> outputs() {
        return session.signature.outputs().stream().map(TensorInfo::new).toList();
    }

    /**
     * Computes every output, by name and in the model's order. The outputs belong to the thread's innermost scope, and stay
     * valid when the model is closed. Neither they nor contiguous inputs from a scope are copied.
     *
     * @throws IllegalArgumentException if an input is missing, unknown, or of the wrong type or shape, or if the model fails
     *     on the inputs' values
     * @throws IllegalStateException if the model or the scope of an input is closed
     * @throws io.chagres.memory.BudgetExceededException if the run needs more memory than its budget has
     * @throws java.util.concurrent.CancellationException if the thread is interrupted
     */
    public Map<String, Tensor> run(Map<String, Tensor> inputs) {
        return run(inputs, RunOptions.DEFAULT);
    }

    /** Like {@link #run(Map)}, for some of the outputs, or with a deadline or a way to cancel. */
    public Map<String, Tensor> run(Map<String, Tensor> inputs, RunOptions options) {
        int[] wanted = options.outputs.isEmpty() && allOutputs != null
                ? allOutputs
                : session.signature.select(options.outputs);
        Tensor[] tensors = session.run(inputs, wanted, options.start());
        Map<String, Tensor> results = LinkedHashMap.newLinkedHashMap(wanted.length);
        for (int i = 0; i < wanted.length; i++) {
            results.put(session.signature.outputs().get(wanted[i]).name, tensors[i]);
        }
        return results;
    }

    /** Frees the model, once the runs that are under way have finished. It does not wait. Closing twice does nothing. */
    @Override
    public void close() {
        session.close();
    }

    @Override
    public String toString() {
        return session.file + ", from " + ValueInfo.list(session.signature.inputs()) + " to "
                + ValueInfo.list(session.signature.outputs());
    }
}
