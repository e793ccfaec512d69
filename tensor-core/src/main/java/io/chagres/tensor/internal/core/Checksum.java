package io.chagres.tensor.internal.core;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;
import static io.chagres.tensor.internal.core.TensorInternals.storageOf;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layout.StridedIterator;
import io.chagres.tensor.internal.loops.StridedMemory;
import java.lang.foreign.MemorySegment;
import java.util.zip.CRC32C;

/** A checksum of a view's own elements, and of nothing that lies between them. It compares a view only with itself. */
final class Checksum {
    private static final int LONGEST_RUN = 1 << 24;

    /** Below this length, a run costs more to wrap in a buffer than to read element by element. */
    private static final int SHORT_RUN = 16;

    private static final long ODD_MULTIPLIER = 0x9e3779b97f4a7c15L;

    private Checksum() {}

    static long of(Tensor view) {
        MemorySegment memory = storageOf(view).bytes();
        int width = view.dtype().byteSize();
        CRC32C adjacent = new CRC32C();
        long scattered = 0;
        for (StridedIterator run =
                        new StridedIterator(LONGEST_RUN, layoutOf(view).distinct());
                run.next(); ) {
            if (run.step(0) == 1 && run.count() >= SHORT_RUN) {
                adjacent.update(memory.asSlice(run.offset(0) * width, run.count() * width)
                        .asByteBuffer());
                continue;
            }
            for (long i = 0; i < run.count(); i++) {
                long bits = StridedMemory.get(width, memory, (run.offset(0) + i * run.step(0)) * width);
                scattered = (scattered ^ bits) * ODD_MULTIPLIER;
                scattered = (scattered ^ (scattered >>> 32)) * ODD_MULTIPLIER;
            }
        }
        return scattered ^ adjacent.getValue();
    }
}
