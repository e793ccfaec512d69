package io.chagres.tensor.nn;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.Arrays;

/** Which targets fit a prediction. Broadcasting or reshaping any other would pair the wrong values, and say nothing. */
final class Targets {
    private Targets() {}

    /** Whether the target has that shape, apart from axes of size 1. */
    static boolean fits(Tensor target, long[] shape) {
        return Arrays.equals(squeezed(target.shape()), squeezed(shape));
    }

    static void requireWeights(String loss, double[] classWeights, double smoothing) {
        if (Arrays.stream(classWeights).anyMatch(weight -> !(weight >= 0 && Double.isFinite(weight)))) {
            throw new IllegalArgumentException(
                    loss + ": the class weights " + Arrays.toString(classWeights) + " must be finite and 0 or more");
        }
        if (!(smoothing >= 0 && smoothing <= 1)) {
            throw new IllegalArgumentException(
                    loss + ": the label smoothing is " + smoothing + ", but must be from 0 to 1");
        }
    }

    private static long[] squeezed(long[] shape) {
        return Arrays.stream(shape).filter(size -> size != 1).toArray();
    }

    /** The target in the prediction's shape, and in a floating type that adds no error to the prediction's own. */
    static Tensor alike(String loss, Tensor prediction, Tensor target) {
        if (!fits(target, prediction.shape())) {
            throw new IllegalArgumentException(loss + ": the prediction is " + Arrays.toString(prediction.shape())
                    + ", but the target is " + Arrays.toString(target.shape())
                    + ". Give the target the prediction's shape, with permute or reshape.");
        }
        DType dtype = switch (prediction.dtype()) {
            case FLOAT16, BFLOAT16 -> target.dtype() == prediction.dtype() ? target.dtype() : DType.FLOAT32;
            case FLOAT32 -> DType.FLOAT32;
            default -> DType.FLOAT64;
        };
        Tensor shaped = target.reshape(prediction.shape());
        return shaped.dtype() == dtype ? shaped : shaped.astype(dtype);
    }
}
