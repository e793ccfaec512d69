package io.chagres.tests.manual;

import static io.chagres.tensor.nn.Layers.*;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.nn.Batch;
import io.chagres.tensor.nn.Layer;
import io.chagres.tensor.nn.Loss;
import io.chagres.tensor.nn.Model;
import io.chagres.tensor.nn.Optimizer;
import io.chagres.tensor.nn.Trainer;
import java.util.List;

/** The docs' fragments on branching networks, word for word, with what they take as given. */
final class TrainingPages {
    private TrainingPages() {}

    @SuppressWarnings("UnusedVariable") // The page only shows how to get the outputs.
    static void run() {
        Tensor ids = Tensor.of(new long[] {3, 0, 7, 1}, 2, 2);
        Tensor numbers = Tensor.ones(DType.FLOAT32, 2, 5);
        Tensor classes = Tensor.of(new long[] {0, 2});
        Tensor amounts = Tensor.of(new float[] {1, -1});
        Layer network = sequential(
                concat(-1, sequential(input(0), embedding(1000, 8), flatten()), input(1)),
                residual(sequential(dense(21, 21), relu())),
                branches(dense(21, 3), dense(21, 1)));
        List<Loss> losses = List.of(Loss.crossEntropy(), Loss.huber(1));
        try (Model model = Model.create(network, 1);
                Trainer trainer = Trainer.open(model, losses, Optimizer.adamW(1e-3), 1)) {
            trainer.step(Batch.of(ids, numbers).withTargets(classes, amounts));
            List<Tensor> outputs = model.predict(Batch.of(ids, numbers));
        }
    }
}
