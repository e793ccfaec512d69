package io.chagres.tensor.internal;

import io.chagres.tensor.DType;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Finds the loop for an operation and a type: the vector one if this JVM can compile it. Any thread may call. */
public final class Loops {
    private static final Optional<Module> VECTOR_MODULE = ModuleLayer.boot().findModule("jdk.incubator.vector");
    private static final boolean VECTORS = VECTOR_MODULE.isPresent() && hasOptimizingCompiler();
    private static final AtomicBoolean HINTED = new AtomicBoolean();

    static {
        // A requires clause would pass the incubator's warning on to every module that is compiled against this one.
        if (VECTORS) {
            Loops.class.getModule().addReads(VECTOR_MODULE.orElseThrow());
        }
    }

    private Loops() {}

    /** Without it, the Vector API is many times slower than scalar code. */
    private static boolean hasOptimizingCompiler() {
        String mode = System.getProperty("java.vm.info", "");
        return !mode.contains("emulated-client") && !mode.contains("interpreted");
    }

    public static boolean areVectorized() {
        return VECTORS;
    }

    /** Tells the user, once, of the missing flag. Called for work that is large enough to gain from it. */
    public static void hint() {
        if (VECTOR_MODULE.isEmpty() && !HINTED.get() && HINTED.compareAndSet(false, true)) {
            System.getLogger("io.chagres.tensor")
                    .log(
                            System.Logger.Level.INFO,
                            "tensors use scalar loops; start Java with --add-modules jdk.incubator.vector for faster ones");
        }
    }

    /** The type in which elements of a type are computed. */
    public static DType lane(DType type) {
        return switch (type) {
            case BOOL, UINT8, INT8, INT16, INT32 -> DType.INT32;
            case FLOAT16, BFLOAT16, FLOAT32 -> DType.FLOAT32;
            case INT64, FLOAT64 -> type;
        };
    }

    /** Operands and result are of the type {@code lane}, except that a test gives bool. */
    public static Loop of(Op op, DType lane) {
        return of(op, lane, VECTORS);
    }

    static Loop of(Op op, DType lane, boolean vectors) {
        return switch (lane) {
            case FLOAT32 -> vectors ? VectorFloatLoops.loop(op) : ScalarFloatLoops.loop(op);
            case FLOAT64 -> vectors ? VectorDoubleLoops.loop(op) : ScalarDoubleLoops.loop(op);
            case INT32 -> vectors ? VectorIntLoops.loop(op) : ScalarIntLoops.loop(op);
            case INT64 -> vectors ? VectorLongLoops.loop(op) : ScalarLongLoops.loop(op);
            default -> throw new AssertionError(lane);
        };
    }

    /** The loops over rows of float32 or float64, which {@code RowFormulas} defines. */
    public static RowLoops rows(DType lane) {
        return rows(lane, VECTORS);
    }

    static RowLoops rows(DType lane, boolean vectors) {
        return switch (lane) {
            case FLOAT32 -> vectors ? VectorFloatRows.INSTANCE : ScalarFloatRows.INSTANCE;
            case FLOAT64 -> vectors ? VectorDoubleRows.INSTANCE : ScalarDoubleRows.INSTANCE;
            default -> throw new AssertionError(lane);
        };
    }

    /** Folds a multiple of 128 bytes into 32, lane by lane, by adding, multiplying, or taking the largest or least. */
    public static Loop stripe(Op op, DType lane) {
        return stripe(op, lane, VECTORS);
    }

    static Loop stripe(Op op, DType lane, boolean vectors) {
        return switch (lane) {
            case FLOAT32 -> vectors ? VectorFloatLoops.stripe(op) : ScalarFloatLoops.stripe(op);
            case FLOAT64 -> vectors ? VectorDoubleLoops.stripe(op) : ScalarDoubleLoops.stripe(op);
            case INT32 -> vectors ? VectorIntLoops.stripe(op) : ScalarIntLoops.stripe(op);
            case INT64 -> vectors ? VectorLongLoops.stripe(op) : ScalarLongLoops.stripe(op);
            default -> throw new AssertionError(lane);
        };
    }

    /** Takes and gives float64, for operands that were float32 and a result that will be. */
    public static Loop powOfFloats() {
        return VECTORS ? VectorDoubleLoops::powOfFloats : ScalarDoubleLoops::powOfFloats;
    }

    /** A loop whose operands and result are of a type narrower than its lane, if there is one. */
    public static @Nullable Loop narrow(Op op, DType type) {
        return VECTORS && type.byteSize() < Integer.BYTES && !type.isFloating() ? NarrowLoops.loop(op, type) : null;
    }

    public static Loop cast(DType from, DType to) {
        return cast(from, to, VECTORS);
    }

    static Loop cast(DType from, DType to, boolean vectors) {
        Loop vector = vectors && VectorCasts.FIT ? VectorCasts.of(from, to) : null;
        return vector != null
                ? vector
                : switch (from) {
                    case BOOL -> BoolCasts.to(to);
                    case UINT8 -> Uint8Casts.to(to);
                    case INT8 -> Int8Casts.to(to);
                    case INT16 -> Int16Casts.to(to);
                    case INT32 -> Int32Casts.to(to);
                    case INT64 -> Int64Casts.to(to);
                    case FLOAT16 -> Float16Casts.to(to);
                    case BFLOAT16 -> Bfloat16Casts.to(to);
                    case FLOAT32 -> Float32Casts.to(to);
                    case FLOAT64 -> Float64Casts.to(to);
                };
    }
}
