package io.chagres.tensor.nn;

import io.chagres.tensor.Tensor;

/** The layers that have no weights and keep the shape. */
final class Activations {
    private Activations() {}

    record Relu() implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return Inputs.map(input, Tensor::relu);
        }
    }

    record Gelu() implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return Inputs.map(input, Tensor::gelu);
        }
    }

    record Tanh() implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return Inputs.map(input, Tensor::tanh);
        }
    }

    record Sigmoid() implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return Inputs.map(input, Tensor::sigmoid);
        }
    }

    record Softmax() implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return input.softmax(-1);
        }
    }

    record PaddingMask(long id) implements Layer {
        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return input.detach().equal(id);
        }
    }
}
