package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layers.Drop;
import io.chagres.tensor.internal.layers.Linear;
import io.chagres.tensor.internal.layers.RowNorm;
import io.chagres.tensor.internal.training.Ids;
import java.util.List;

/** The layers that work along the last axis, and dropout. */
final class Basics {
    private Basics() {}

    record Dense(int inputs, int outputs, boolean bias) implements Layer {
        Dense {
            Inputs.requirePositive("dense", inputs, outputs);
        }

        @Override
        public List<Weight> weights() {
            double bound = 1 / Math.sqrt(inputs);
            Weight matrix = Weight.uniform("weight", bound, outputs, inputs);
            return bias ? List.of(matrix, Weight.uniform("bias", bound, outputs)) : List.of(matrix);
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            Tensor shift = bias ? pass.weight(this, "bias") : null;
            SparseRows rows = pass.sparse(input);
            if (rows == null) {
                Tensor weight = pass.weight(this, "weight");
                Tensor values = Inputs.fitted(pass, this, input, inputs, weight);
                return Linear.of(values, weight, shift, () -> pass.target(this));
            }
            if (rows.width() != inputs) {
                throw Inputs.wrongShape(pass, this, "[" + rows.rows() + ", " + inputs + "]", input);
            }
            Tensor product = pass.times(this, rows);
            return shift == null ? product : product.add(shift);
        }
    }

    record Dropout(double share) implements Layer {
        Dropout {
            Inputs.requireShare("dropout", "share", share);
        }

        static Tensor of(Forward pass, double share, Tensor input) {
            Drop drop = pass.drop(share);
            return drop.share() == 0 ? input : Inputs.map(input, values -> Inputs.inOwnType(values, drop::of));
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            SparseRows rows = pass.sparse(input);
            if (rows == null) {
                return of(pass, share, input);
            }
            return pass.isTraining() && share > 0 ? pass.standIn(rows.dropped(share, pass.random())) : input;
        }
    }

    record LayerNorm(int size, double epsilon) implements Layer {
        LayerNorm {
            Inputs.requirePositive("layerNorm", size);
            Inputs.requireEpsilon("layerNorm", epsilon);
        }

        @Override
        public List<Weight> weights() {
            return List.of(Weight.filled("weight", 1, size), Weight.filled("bias", 0, size));
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            Tensor weight = pass.weight(this, "weight");
            return RowNorm.of(
                    Inputs.fitted(pass, this, input, size, weight), weight, pass.weight(this, "bias"), epsilon, true);
        }
    }

    /** An epsilon of 0 stands for the precision of the weights' type. */
    record RmsNorm(int size, double epsilon) implements Layer {
        RmsNorm {
            Inputs.requirePositive("rmsNorm", size);
            Inputs.requireEpsilon("rmsNorm", epsilon);
        }

        @Override
        public List<Weight> weights() {
            return List.of(Weight.filled("weight", 1, size));
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            Tensor weight = pass.weight(this, "weight");
            double precision = weight.dtype() == DType.FLOAT32 ? Math.ulp(1f) : Math.ulp(1d);
            return RowNorm.of(
                    Inputs.fitted(pass, this, input, size, weight),
                    weight,
                    Tensor.zerosLike(weight),
                    epsilon == 0 ? precision : epsilon,
                    false);
        }
    }

    record Embedding(int count, int size) implements Layer {
        Embedding {
            Inputs.requirePositive("embedding", count, size);
        }

        @Override
        public List<Weight> weights() {
            return List.of(Weight.normal("weight", 1, count, size));
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            return pass.lookUp(this, Ids.checked("embedding", "id", input, count));
        }
    }

    record PositionEmbedding(int positions, int size) implements Layer {
        PositionEmbedding {
            Inputs.requirePositive("positionEmbedding", positions, size);
        }

        @Override
        public List<Weight> weights() {
            return List.of(Weight.normal("weight", 1, positions, size));
        }

        @Override
        public Tensor forward(Forward pass, Tensor input) {
            Tensor weight = pass.weight(this, "weight");
            Tensor values = Inputs.sequence(pass, this, input, size, weight);
            if (values.size(1) > positions) {
                throw Inputs.wrongShape(pass, this, "at most [rows, " + positions + ", " + size + "]", input);
            }
            return values.add(weight.narrow(0, 0, values.size(1)));
        }
    }
}
