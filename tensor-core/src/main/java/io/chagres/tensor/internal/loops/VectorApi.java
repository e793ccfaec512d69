package io.chagres.tensor.internal.loops;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** Whether this JVM can run the Vector API at speed. */
final class VectorApi {
    private static final Optional<Module> MODULE = ModuleLayer.boot().findModule("jdk.incubator.vector");
    private static final AtomicBoolean HINTED = new AtomicBoolean();

    static final boolean USABLE = MODULE.isPresent() && hasOptimizingCompiler();

    static {
        // A requires clause would pass the incubator's warning on to every module that is compiled against this one.
        if (USABLE) {
            VectorApi.class.getModule().addReads(MODULE.orElseThrow());
        }
    }

    private VectorApi() {}

    private static boolean hasOptimizingCompiler() {
        String mode = System.getProperty("java.vm.info", "");
        return !mode.contains("emulated-client") && !mode.contains("interpreted");
    }

    /** Tells the user, once, of the missing flag. Called when there has been enough work to gain from it. */
    static void hint() {
        if (MODULE.isEmpty() && HINTED.compareAndSet(false, true)) {
            System.getLogger("io.chagres.tensor")
                    .log(
                            System.Logger.Level.INFO,
                            "tensors use scalar loops; start Java with --add-modules jdk.incubator.vector for faster ones");
        }
    }
}
