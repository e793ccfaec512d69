package io.chagres.ffi.onnx;

import io.chagres.ffi.generated.onnx.onnx_h;

/** The type of a tensor's elements, or what a value is that is no tensor. */
public enum OrtType {
    BOOL(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL(), 1),
    UINT8(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8(), 1),
    INT8(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8(), 1),
    INT16(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16(), 2),
    INT32(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32(), 4),
    INT64(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64(), 8),
    FLOAT16(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16(), 2),
    BFLOAT16(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16(), 2),
    FLOAT32(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT(), 4),
    FLOAT64(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE(), 8),
    UINT16(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16(), 2),
    UINT32(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32(), 4),
    UINT64(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64(), 8),
    STRING(onnx_h.ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING(), 0),
    SEQUENCE(-1, 0),
    MAP(-1, 0),
    OTHER(-1, 0);

    final int code;

    /** Zero where a value is not one range of bytes. */
    final int width;

    OrtType(int code, int width) {
        this.code = code;
        this.width = width;
    }

    static OrtType ofElements(int code) {
        for (OrtType type : values()) {
            if (type.code == code) {
                return type;
            }
        }
        return OTHER;
    }

    static OrtType ofOtherValue(int kind) {
        return kind == onnx_h.ONNX_TYPE_SEQUENCE() ? SEQUENCE : kind == onnx_h.ONNX_TYPE_MAP() ? MAP : OTHER;
    }

    long bytes(long[] shape) {
        long bytes = width;
        for (long size : shape) {
            if (size < 0) {
                throw new IllegalArgumentException("the size " + size + " is negative");
            }
            bytes = Math.multiplyExact(bytes, size);
        }
        return bytes;
    }
}
