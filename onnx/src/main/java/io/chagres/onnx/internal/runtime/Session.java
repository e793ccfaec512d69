package io.chagres.onnx.internal.runtime;

import io.chagres.ffi.NativeMemory;
import io.chagres.ffi.onnx.OrtException;
import io.chagres.ffi.onnx.OrtSession;
import io.chagres.ffi.onnx.OrtValue;
import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A loaded model that runs on tensors. Any thread may call, and runs that are under way when it is closed finish. */
public final class Session implements AutoCloseable {
    /** After a shorter run the arena is not measured: it has hardly grown, and measuring would add much to the run's time. */
    private static final long COUNT_AFTER_NANOS = 20_000;

    public final Path file;
    public final Signature signature;

    private final OrtSession session;
    private final MemoryCharge charge;

    /** Also the lock for the two fields below. */
    private final ArrayDeque<RunSlot> idle = new ArrayDeque<>();

    private int running;
    private boolean closed;

    private Session(Path file, OrtSession session, MemoryCharge charge) {
        this.file = file;
        this.session = session;
        this.charge = charge;
        signature = new Signature(
                session.inputs().stream().map(ValueInfo::new).toList(),
                session.outputs().stream().map(ValueInfo::new).toList());
    }

    /** The model gets a budget of that name, inside the budget of the thread's scope. */
    public static Session load(Path file, String budgetName, int threads) {
        Map<String, Long> external = new LinkedHashMap<>();
        ExternalWeights.of(file).forEach((name, least) -> external.put(name, sizeOf(file.resolveSibling(name), least)));
        long weightBytes = ModelFiles.requireContent(file)
                + external.values().stream().mapToLong(Long::longValue).sum();
        Budget parent = Scope.current().budget();
        Budget budget =
                parent.child(budgetName, Math.min(parent.limit(), Budget.root().limit()));
        Budget.Reservation weights = null;
        OrtSession created;
        try {
            weights = budget.reserve(weightBytes);
            created = create(file, external, threads, budget);
        } catch (RuntimeException | Error e) {
            if (weights != null) {
                weights.close();
            }
            budget.close();
            throw e;
        } finally {
            NativeMemory.releaseFreePages(); // Loading passes through several copies of the weights.
        }
        Session loaded = new Session(file, created, new MemoryCharge(budget, weights, weightBytes, created));
        try {
            loaded.requireOurInputs();
            loaded.charge.update();
            return loaded;
        } catch (RuntimeException | Error e) {
            loaded.close();
            throw e;
        }
    }

    private static long sizeOf(Path weights, long least) {
        long size = ModelFiles.requireContent(weights);
        if (size < least) {
            throw ModelFiles.damaged(
                    weights, "it has " + size + " bytes, but the model needs " + least + ". Download it again");
        }
        return size;
    }

    /** ONNX Runtime would map the external files, and the process would die if one were then truncated. */
    private static OrtSession create(Path file, Map<String, Long> external, int threads, Budget budget) {
        try (Scope scope = Scope.open(budget)) {
            Map<String, MemorySegment> contents = new HashMap<>();
            external.forEach((name, size) -> {
                MemorySegment bytes = scope.allocateUninitialized(size);
                ModelFiles.read(file.resolveSibling(name), bytes);
                contents.put(name, bytes);
            });
            return OrtSession.load(file, contents, threads, budget.limit());
        } catch (OrtException e) {
            String why = String.valueOf(e.getMessage()).replaceFirst("^Load model from .*? failed: ?", "");
            throw e.isOutOfMemory()
                    ? new BudgetExceededException("cannot load " + file + " within " + budget + ": " + why)
                    : ModelFiles.damaged(file, "ONNX Runtime refuses it: " + why);
        } finally {
            if (!external.isEmpty()) {
                Budget.trimPool(); // Nothing else will want blocks of that size.
            }
        }
    }

    private void requireOurInputs() {
        for (ValueInfo input : signature.inputs()) {
            if (input.dtype == null) {
                throw ModelFiles.damaged(file, "no tensor can hold its input " + input);
            }
        }
    }

    /** The outputs of those indexes, from {@link Signature#select}, in the thread's scope. */
    public Tensor[] run(Map<String, Tensor> inputs, int[] outputs, Cancellation limits) {
        RunSlot slot = enter();
        try (Feeds feeds = new Feeds(slot.call, inputs.size())) {
            Tensor[] tensors = signature.arrange(inputs);
            long start = System.nanoTime();
            List<OrtValue> values;
            try {
                for (int i = 0; i < tensors.length; i++) {
                    feeds.bind(i, tensors[i]);
                }
                values = slot.run(outputs, limits);
            } catch (RuntimeException e) {
                charge.trim();
                throw e instanceof OrtException failure ? explain(failure, tensors) : e;
            }
            return adopt(values, outputs, feeds, slot.isDueForCount() || System.nanoTime() - start > COUNT_AFTER_NANOS);
        } finally {
            leave(slot);
        }
    }

    private RuntimeException explain(OrtException failure, Tensor[] inputs) {
        return failure.isOutOfMemory()
                ? new BudgetExceededException(
                        "run: the model needs more memory than " + charge + " allows, on " + signature.compare(inputs)
                                + ". Use smaller inputs, or raise the budget. " + failure.getMessage())
                : new IllegalArgumentException(
                        "run: the model fails on " + signature.compare(inputs) + ": " + failure.getMessage());
    }

    private Tensor[] adopt(List<OrtValue> values, int[] outputs, Feeds feeds, boolean count) {
        Tensor[] tensors = new Tensor[outputs.length];
        int next = 0;
        try {
            if (count) {
                charge.update();
            }
            Scope scope = Scope.current();
            while (next < tensors.length) {
                int index = next++;
                DType dtype = Objects.requireNonNull(signature.outputs().get(outputs[index]).dtype);
                tensors[index] = adopt(values.get(index), dtype, scope, feeds);
            }
            return tensors;
        } catch (RuntimeException | Error e) {
            values.subList(next, values.size()).forEach(OrtValue::close);
            charge.trim();
            throw e;
        }
    }

    /** Takes over the value, even if it throws. */
    private Tensor adopt(OrtValue value, DType dtype, Scope scope, Feeds feeds) {
        MemorySegment bytes = value.unguarded();
        if (bytes.byteSize() == 0 || feeds.contain(bytes)) {
            try (value) {
                return Tensor.wrap(scope.allocateUninitialized(bytes.byteSize()).copyFrom(bytes), dtype, value.shape());
            }
        }
        MemoryCharge arena = charge;
        arena.hold();
        MemorySegment owned = scope.adopt(bytes, () -> {
            value.close();
            arena.release();
        });
        return Tensor.wrap(owned, dtype, value.shape());
    }

    private RunSlot enter() {
        synchronized (idle) {
            requireOpen("run");
            RunSlot slot = idle.isEmpty() ? new RunSlot(session.newCall()) : idle.pop();
            running++;
            return slot;
        }
    }

    private void leave(RunSlot slot) {
        synchronized (idle) {
            idle.push(slot);
            if (--running == 0 && closed) {
                free();
            }
        }
    }

    public void requireOpen(String operation) {
        synchronized (idle) {
            if (closed) {
                throw new IllegalStateException(operation + ": the model " + file + " is closed");
            }
        }
    }

    @Override
    public void close() {
        synchronized (idle) {
            if (!closed) {
                closed = true;
                if (running == 0) {
                    free();
                }
            }
        }
    }

    private void free() {
        idle.forEach(RunSlot::close);
        idle.clear();
        charge.closeSession();
    }
}
