package io.chagres.ffi.onnx;

import static io.chagres.ffi.onnx.OrtException.check;
import static io.chagres.ffi.onnx.OrtLibrary.made;
import static io.chagres.ffi.onnx.OrtLibrary.written;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.ffi.generated.onnx.onnx_h;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An input or an output, as the model declares it.
 *
 * @param axes null if not even their number is declared
 */
public record OrtPort(String name, OrtType type, @Nullable List<Axis> axes) {
    /** The size is negative if it is free, and the name may be empty. */
    public record Axis(long size, String name) {}

    /** Frees both arguments. */
    static OrtPort read(MemorySegment name, MemorySegment typeInfo) {
        try {
            String text = OrtLibrary.text(name);
            int kind = (int) written(out -> onnx_h.GetOnnxTypeFromTypeInfo(typeInfo, out));
            if (kind != onnx_h.ONNX_TYPE_TENSOR()) {
                return new OrtPort(text, OrtType.ofOtherValue(kind), null);
            }
            MemorySegment tensor = made(out -> onnx_h.CastTypeInfoToTensorInfo(typeInfo, out));
            return new OrtPort(
                    text,
                    OrtType.ofElements((int) written(out -> onnx_h.GetTensorElementType(tensor, out))),
                    onnx_h.TensorTypeAndShape_HasShape(tensor) ? axes(tensor) : null);
        } finally {
            onnx_h.ReleaseTypeInfo(typeInfo);
            check(onnx_h.AllocatorFree(OrtLibrary.get().defaultAllocator, name));
        }
    }

    private static List<Axis> axes(MemorySegment tensor) {
        long rank = written(out -> onnx_h.GetDimensionsCount(tensor, out));
        List<Axis> axes = new ArrayList<>();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment sizes = arena.allocate(JAVA_LONG, rank);
            MemorySegment names = arena.allocate(ADDRESS, rank);
            check(onnx_h.GetDimensions(tensor, sizes, rank));
            check(onnx_h.GetSymbolicDimensions(tensor, names, rank));
            for (int i = 0; i < rank; i++) {
                MemorySegment name = names.getAtIndex(ADDRESS, i);
                axes.add(new Axis(sizes.getAtIndex(JAVA_LONG, i), name.address() == 0 ? "" : OrtLibrary.text(name)));
            }
        }
        return List.copyOf(axes);
    }
}
