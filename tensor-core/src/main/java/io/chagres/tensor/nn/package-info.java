/**
 * Neural networks. A {@link io.chagres.tensor.nn.Layer} describes a network, a {@link io.chagres.tensor.nn.Model} gives
 * it weights, and a {@link io.chagres.tensor.nn.Trainer} improves them.
 *
 * {@snippet :
 * Layer network = Layers.sequential(Layers.dense(784, 256), Layers.relu(), Layers.dense(256, 10));
 * try (Model model = Model.create(network, 1);
 *         Trainer trainer = Trainer.open(model, Loss.crossEntropy(), Optimizer.adamW(1e-3), 1)) {
 *     for (long row = 0; row + 128 <= images.size(0); row += 128) {
 *         trainer.step(images.narrow(0, row, 128), labels.narrow(0, row, 128));
 *     }
 *     model.save(Path.of("model.safetensors"));
 * }
 * }
 *
 * <p>Models and trainers own their memory until they are closed, whatever scope is open. Any number of threads may
 * predict with one model, but not while it is being trained. There is no global state.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.nn;
