package io.chagres.ml.internal.text;

/** The one class of this package that loads without the module {@code onnx}. */
public final class OnnxModule {
    private OnnxModule() {}

    /** Call it before any other class here is used. */
    public static void require() {
        try {
            Class<?> _ = Class.forName("io.chagres.onnx.TextModel", false, OnnxModule.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IllegalArgumentException(
                    "a text model needs chagres-onnx.jar. Add it to --jars, or wherever else chagres-spark-ml.jar is named.");
        }
    }
}
