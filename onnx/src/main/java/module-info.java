/** Pretrained models on ONNX Runtime, with tokenizers and text generation. */
@org.jspecify.annotations.NullMarked
module io.chagres.onnx {
    requires static org.jspecify;
    requires transitive io.chagres.tensor;
    requires com.fasterxml.jackson.core;
    requires io.chagres.ffi;
    requires io.chagres.onnx.natives;

    exports io.chagres.onnx;
}
