package io.chagres.ffi.onnx;

import static io.chagres.ffi.onnx.OrtException.check;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.chagres.ffi.NativeMemory;
import io.chagres.ffi.generated.onnx.onnx_h;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The arguments of a run, kept from one run to the next so that a run allocates no native memory for them. One thread at a
 * time may use it, and any other may call {@link #terminate} meanwhile.
 */
public final class OrtCall implements AutoCloseable {
    public static final int MAX_AXES = 64;

    private static final long WORD = Long.BYTES;

    private final OrtSession session;
    private final List<OrtPort> inputs;
    private final List<OrtPort> outputs;
    private final MemorySegment cpuMemory = OrtLibrary.get().cpuMemory;
    private final MemorySegment options;

    /** The views below are of this, and have no lifetime, because that would cost two atomic updates for each argument. */
    private final NativeMemory scratch;

    private final MemorySegment inputNames;
    private final MemorySegment inputValues;
    private final MemorySegment outputNames;
    private final MemorySegment wantedNames;
    private final MemorySegment outputValues;
    private final MemorySegment sizes;
    private final MemorySegment first;
    private final MemorySegment second;
    private final MemorySegment third;
    private boolean closed;

    OrtCall(OrtSession session) {
        this.session = session;
        inputs = session.inputs();
        outputs = session.outputs();
        long bytes = (MAX_AXES + 3) * WORD
                + Stream.concat(inputs.stream(), outputs.stream())
                        .mapToLong(port -> 5 * WORD + port.name().getBytes(StandardCharsets.UTF_8).length)
                        .sum();
        NativeMemory memory =
                NativeMemory.allocate(Math.ceilDiv(bytes, NativeMemory.ALIGNMENT) * NativeMemory.ALIGNMENT);
        if (memory == null) {
            throw new OutOfMemoryError("no native memory for the arguments of a run");
        }
        scratch = memory;
        SegmentAllocator slices =
                SegmentAllocator.slicingAllocator(memory.unguarded().fill((byte) 0));
        inputValues = slices.allocate(ADDRESS, inputs.size());
        outputValues = slices.allocate(ADDRESS, outputs.size());
        wantedNames = slices.allocate(ADDRESS, outputs.size());
        sizes = slices.allocate(JAVA_LONG, MAX_AXES);
        first = slices.allocate(JAVA_LONG);
        second = slices.allocate(JAVA_LONG);
        third = slices.allocate(JAVA_LONG);
        inputNames = names(inputs, slices);
        outputNames = names(outputs, slices);
        options = OrtLibrary.made(onnx_h::CreateRunOptions);
    }

    private static MemorySegment names(List<OrtPort> ports, SegmentAllocator slices) {
        MemorySegment names = slices.allocate(ADDRESS, ports.size());
        for (int i = 0; i < ports.size(); i++) {
            names.setAtIndex(ADDRESS, i, slices.allocateFrom(ports.get(i).name()));
        }
        return names;
    }

    static void requireUsable(MemorySegment bytes) {
        if (!bytes.isNative() || !bytes.scope().isAlive() || !bytes.isAccessibleBy(Thread.currentThread())) {
            throw new IllegalArgumentException("the memory is on the heap, closed, or another thread's");
        }
    }

    /** Sets one input, in the type that the model declares. The bytes must stay valid until {@link #clear}. */
    public void bind(int input, MemorySegment bytes, long[] shape) {
        requireOpen();
        requireUsable(bytes);
        OrtType type = inputs.get(input).type();
        if (type.width == 0
                || type.bytes(shape) != bytes.byteSize()
                || bytes.address() % type.width != 0
                || inputValues.getAtIndex(JAVA_LONG, input) != 0) {
            throw new IllegalArgumentException(bytes + " does not fit " + inputs.get(input) + ", or that is bound");
        }
        for (int axis = 0; axis < shape.length; axis++) {
            sizes.setAtIndex(JAVA_LONG, axis, shape[axis]);
        }
        check(onnx_h.CreateTensorWithDataAsOrtValue(
                cpuMemory, bytes, bytes.byteSize(), sizes, shape.length, type.code, first));
        inputValues.setAtIndex(JAVA_LONG, input, first.get(JAVA_LONG, 0));
    }

    /** Runs on the bound inputs, and returns the outputs of those indexes for the caller to close. */
    public List<OrtValue> run(int[] wanted) {
        requireOpen();
        for (int i = 0; i < inputs.size(); i++) {
            if (inputValues.getAtIndex(JAVA_LONG, i) == 0) {
                throw new IllegalStateException(inputs.get(i) + " is not bound");
            }
        }
        for (int i = 0; i < wanted.length; i++) {
            if (outputs.get(wanted[i]).type().width == 0) {
                throw new IllegalArgumentException(outputs.get(wanted[i]) + " is not a range of bytes");
            }
            wantedNames.setAtIndex(JAVA_LONG, i, outputNames.getAtIndex(JAVA_LONG, wanted[i]));
            outputValues.setAtIndex(JAVA_LONG, i, 0);
        }
        try {
            check(onnx_h.Run(
                    session.pointer,
                    options,
                    inputNames,
                    inputValues,
                    inputs.size(),
                    wantedNames,
                    wanted.length,
                    outputValues));
            List<OrtValue> values = new ArrayList<>(wanted.length);
            for (int i = 0; i < wanted.length; i++) {
                values.add(describe(outputValues.getAtIndex(ADDRESS, i), outputs.get(wanted[i])));
            }
            return values;
        } catch (RuntimeException | Error e) {
            release(outputValues, wanted.length);
            throw e;
        }
    }

    private OrtValue describe(MemorySegment value, OrtPort port) {
        if (value.address() == 0) {
            throw new IllegalStateException("the model gave no value for " + port.name());
        }
        check(onnx_h.GetTensorElementTypeAndShapeDataReference(value, first, second, third));
        if (first.get(JAVA_INT, 0) != port.type().code) {
            throw new IllegalStateException("the model's " + port.name() + " is not of the type that it declares");
        }
        long[] shape = new long[Math.toIntExact(third.get(JAVA_LONG, 0))];
        MemorySegment dimensions = second.get(onnx_h.C_POINTER, 0);
        for (int axis = 0; axis < shape.length; axis++) {
            shape[axis] = dimensions.getAtIndex(JAVA_LONG, axis);
        }
        check(onnx_h.GetTensorMutableData(value, first));
        return new OrtValue(
                value.address(),
                shape,
                first.get(onnx_h.C_POINTER, 0).asSlice(0, port.type().bytes(shape)));
    }

    /** Lets go of the inputs. */
    public void clear() {
        requireOpen();
        release(inputValues, inputs.size());
    }

    private static void release(MemorySegment values, int count) {
        for (int i = 0; i < count; i++) {
            MemorySegment value = values.getAtIndex(ADDRESS, i);
            if (value.address() != 0) {
                onnx_h.ReleaseValue(value);
                values.setAtIndex(JAVA_LONG, i, 0);
            }
        }
    }

    /** While this is on, a run fails before its next operator. */
    public synchronized void terminate(boolean on) {
        if (!closed) {
            check(on ? onnx_h.RunOptionsSetTerminate(options) : onnx_h.RunOptionsUnsetTerminate(options));
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the call is closed");
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            clear();
            closed = true;
            onnx_h.ReleaseRunOptions(options);
            scratch.free();
            session.release();
        }
    }
}
