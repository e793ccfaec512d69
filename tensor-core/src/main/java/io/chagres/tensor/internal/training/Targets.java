package io.chagres.tensor.internal.training;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.util.Arrays;

/** Which targets fit a prediction. Broadcasting or reshaping any other would pair the wrong values, and say nothing. */
public final class Targets {
    private Targets() {}

    /** Whether the target has that shape, apart from axes of size 1. */
    public static boolean fits(Tensor target, long[] shape) {
        return Arrays.equals(squeezed(target.shape()), squeezed(shape));
    }

    public static void requireWeights(String loss, double[] classWeights, double smoothing) {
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
        long[] sizes = new long[shape.length];
        int count = 0;
        for (long size : shape) {
            if (size != 1) {
                sizes[count++] = size;
            }
        }
        return Arrays.copyOf(sizes, count);
    }

    /** The target in the prediction's shape, and in a floating type that adds no error to the prediction's own. */
    public static Tensor alike(String loss, Tensor prediction, Tensor target) {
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
