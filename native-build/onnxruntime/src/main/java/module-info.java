/** ONNX Runtime for Linux, as resources under {@code META-INF/chagres/onnxruntime}. It holds no code. */
@org.jspecify.annotations.NullMarked
module io.chagres.onnx.natives {
    requires static org.jspecify;
}
