/**
 * Neural networks. A {@link io.chagres.tensor.nn.Layer} describes a network, a {@link io.chagres.tensor.nn.Model} gives
 * it weights, and a {@link io.chagres.tensor.nn.Trainer} improves them.
 *
 * {@snippet :
 * import io.chagres.memory.Scope;
 * import io.chagres.tensor.Tensor;
 * import io.chagres.tensor.nn.*;
 *
 * void main() {
 *     Layer network = Layers.sequential(Layers.dense(2, 16), Layers.tanh(), Layers.dense(16, 2));
 *     try (Scope scope = Scope.open();
 *             Model model = Model.create(network, 1);
 *             Trainer trainer = Trainer.open(model, Loss.crossEntropy(), Optimizer.adamW(0.05), 1)) {
 *         Tensor bits = Tensor.of(new float[] {0, 0, 0, 1, 1, 0, 1, 1}, 4, 2);
 *         Tensor xor = Tensor.of(new long[] {0, 1, 1, 0}, 4);
 *         for (int step = 0; step < 100; step++) {
 *             trainer.step(bits, xor);
 *         }
 *         IO.println(Arrays.toString(model.predict(bits).argmax(1).toLongArray())); // Prints: [0, 1, 1, 0]
 *         model.save(Path.of("xor.safetensors"));
 *     }
 * }
 * }
 *
 * <h2>Ownership</h2>
 *
 * Models and trainers own their memory until they are closed, whatever scope is open, and charge it to the budget of
 * the scope in which they were made. A prediction belongs to the innermost scope. A step leaves nothing allocated.
 *
 * <h2>Threads</h2>
 *
 * Any number of threads may predict with one model, but not while it is being trained. A trainer is for one thread at a
 * time. Layers and optimizers are immutable, and there is no global state.
 */
@org.jspecify.annotations.NullMarked
package io.chagres.tensor.nn;
