package io.chagres.tensor;

import io.chagres.tensor.internal.Moves;
import io.chagres.tensor.internal.Scratch;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One thread's share of running a {@link Program}. An operand with adjacent elements is used where it lies; any other is
 * gathered into a tile first, or scattered from one afterwards.
 */
final class Pass implements Blocks.Visitor {
    private static final int LONGEST_RUN = 1 << 16;

    private final Program.Step[] steps;
    private final MemorySegment[] memory;
    private final Blocks blocks;

    // By operand, the result first.
    private final int[] tileOf;
    private final int[] widths;
    private final long[] gatheredFrom;
    private final int[] gathered;
    private final @Nullable Transposer[] transposers;

    // By tile.
    private final MemorySegment[] segments;
    private final long[] starts;

    private Pass(Program program, Tensor[] operands, Blocks blocks, MemorySegment[] memory, MemorySegment scratch) {
        this.steps = program.steps.toArray(new Program.Step[0]);
        this.memory = memory;
        this.blocks = blocks;
        this.tileOf = new int[operands.length];
        this.widths = new int[operands.length];
        this.gatheredFrom = new long[operands.length];
        this.gathered = new int[operands.length];
        this.transposers = new Transposer[operands.length];
        this.segments = new MemorySegment[program.tiles];
        this.starts = new long[program.tiles];
        Arrays.fill(segments, scratch);
        for (int tile = 0; tile < starts.length; tile++) {
            starts[tile] = tile * Scratch.tileBytes(blocks.columns());
        }
        for (int i = 0; i < operands.length; i++) {
            tileOf[i] = i == 0 ? 0 : program.tensors.get(i - 1).value().tile;
            widths[i] = operands[i].dtype().byteSize();
            if (blocks.step(i) == 1) {
                segments[tileOf[i]] = memory[i];
            } else if (i > 0) {
                transposers[i] = Transposer.of(blocks, i, operands[i], memory[i]);
            }
        }
        for (Program.Constant constant : program.constants) {
            Program.Value value = constant.value();
            Moves.fill(value.dtype.byteSize(), constant.bits(), scratch, starts[value.tile], blocks.columns());
        }
    }

    /** No input may {@linkplain Copies#clashes clash} with {@code out}. */
    static void run(Program program, Tensor[] inputs, Tensor out) {
        if (out.size() == 0) {
            return;
        }
        Tensor[] operands = new Tensor[inputs.length + 1];
        Layout[] layouts = new Layout[operands.length];
        for (int i = 0; i < operands.length; i++) {
            operands[i] = i == 0 ? out : inputs[i - 1];
            layouts[i] = operands[i].layout.broadcastTo("evaluate", out.layout.shape);
        }
        boolean needsTiles = program.steps.size() > 1 || !program.constants.isEmpty() || out.size() <= Blocks.TILE;
        for (Layout layout : layouts) {
            needsTiles |= !layout.isContiguous();
        }
        Blocks blocks = new Blocks(needsTiles ? Blocks.TILE : LONGEST_RUN, layouts);
        Parallel.run(
                blocks.count(),
                out.size(),
                needsTiles ? program.tiles * Scratch.tileBytes(blocks.columns()) : 0,
                operands,
                (memory, scratch) -> {
                    Pass pass = new Pass(program, operands, blocks, memory, scratch);
                    return (from, to) -> blocks.visit(from, to, pass);
                });
    }

    @Override
    public void startBlock(long[] offsets, int runs, int count) {
        for (int i = 0; i < offsets.length; i++) {
            Transposer transposer = transposers[i];
            if (transposer != null) {
                transposer.load(offsets[i], runs, count);
            }
        }
    }

    @Override
    public void visit(long[] offsets, int count) {
        for (int i = 0; i < offsets.length; i++) {
            long at = offsets[i] * widths[i];
            Transposer transposer = transposers[i];
            if (blocks.step(i) == 1) {
                starts[tileOf[i]] = at;
            } else if (transposer != null) {
                transposer.nextRun(segments[tileOf[i]], starts[tileOf[i]], count);
            } else if (i > 0 && (gatheredFrom[i] != at || gathered[i] < count)) {
                Moves.copy(widths[i], memory[i], at, blocks.step(i), segments[tileOf[i]], starts[tileOf[i]], 1, count);
                gatheredFrom[i] = at;
                gathered[i] = count;
            }
        }
        for (Program.Step step : steps) {
            int o = step.out().tile;
            int a = step.a().tile;
            int b = step.b().tile;
            int c = step.c().tile;
            step.loop()
                    .run(
                            segments[o],
                            starts[o],
                            segments[a],
                            starts[a],
                            segments[b],
                            starts[b],
                            segments[c],
                            starts[c],
                            count);
        }
        if (blocks.step(0) != 1) {
            Moves.copy(widths[0], segments[0], starts[0], 1, memory[0], offsets[0] * widths[0], blocks.step(0), count);
        }
    }
}
