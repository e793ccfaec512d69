package io.chagres.tensor.internal.elementwise;

import static io.chagres.tensor.internal.core.TensorInternals.layoutOf;

import io.chagres.tensor.Tensor;
import io.chagres.tensor.internal.layout.Blocks;
import io.chagres.tensor.internal.layout.Layout;
import io.chagres.tensor.internal.loops.Scratch;
import io.chagres.tensor.internal.loops.Span;
import io.chagres.tensor.internal.loops.StridedMemory;
import io.chagres.tensor.internal.loops.Transpose;
import io.chagres.tensor.internal.parallel.Parallel;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * One thread's share of running a {@link Program}. An operand with adjacent elements is used where it lies; any other is
 * gathered into a tile first, or scattered from one afterwards.
 */
final class ProgramRunner implements Blocks.Visitor, Parallel.Share {
    private static final int LONGEST_RUN = 1 << 16;

    /** One loop keeps no value for the next, so its tiles may outgrow the cache. It has at most four, which fit {@link Scratch#ahead}. */
    private static final int TILE_OF_ONE_STEP = 4 * Blocks.TILE;

    private final Program.Step[] steps;
    private final MemorySegment[] memory;
    private final Blocks blocks;

    // By operand, the result first.
    private final int[] tileOf;
    private final int[] widths;
    private final long[] gatheredFrom;
    private final int[] gathered;

    /** Where in the scratch space the block of a transposed operand is held, or -1 for other operands. */
    private final long[] blockAt;

    // By tile.
    private final MemorySegment[] segments;
    private final long[] starts;

    /** Of the current block. */
    private int row;

    private ProgramRunner(
            Program program, Tensor[] operands, Blocks blocks, MemorySegment[] memory, MemorySegment scratch) {
        this.steps = program.steps.toArray(new Program.Step[0]);
        this.memory = memory;
        this.blocks = blocks;
        this.tileOf = new int[operands.length];
        this.widths = new int[operands.length];
        this.gatheredFrom = new long[operands.length];
        this.gathered = new int[operands.length];
        this.blockAt = new long[operands.length];
        this.segments = new MemorySegment[program.tiles];
        this.starts = new long[program.tiles];
        Arrays.fill(segments, scratch);
        for (int tile = 0; tile < starts.length; tile++) {
            starts[tile] = tile * Scratch.tileBytes(blocks.columns());
        }
        long free = program.tiles * Scratch.tileBytes(blocks.columns());
        for (int i = 0; i < operands.length; i++) {
            tileOf[i] = i == 0 ? 0 : program.tensors.get(i - 1).value().tile;
            widths[i] = operands[i].dtype().byteSize();
            long held = blockBytes(blocks, i, operands[i]);
            blockAt[i] = held > 0 ? free : -1;
            free += held;
            if (blocks.step(i) == 1) {
                segments[tileOf[i]] = memory[i];
            }
        }
        for (Program.Constant constant : program.constants) {
            Program.Value value = constant.value();
            StridedMemory.fill(value.dtype.byteSize(), constant.bits(), scratch, starts[value.tile], blocks.columns());
        }
    }

    private static long blockBytes(Blocks blocks, int operand, Tensor tensor) {
        int width = tensor.dtype().byteSize();
        return operand > 0 && blocks.isTransposed(operand, width) ? (long) blocks.rows() * pitch(blocks) * width : 0;
    }

    /** The distance between the rows of a transposed block. It is no power of two, so that they spread over the cache. */
    private static int pitch(Blocks blocks) {
        return blocks.columns() + 31 & -16;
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
            layouts[i] = layoutOf(operands[i]).broadcastTo("evaluate", layoutOf(out).shape);
        }
        boolean needsTiles = program.steps.size() > 1 || !program.constants.isEmpty() || out.size() <= Blocks.TILE;
        for (Layout layout : layouts) {
            needsTiles |= !layout.isContiguous();
        }
        int tile = program.steps.size() == 1 ? TILE_OF_ONE_STEP : Blocks.TILE;
        Blocks blocks = new Blocks(needsTiles ? tile : LONGEST_RUN, layouts);
        long bytes = needsTiles ? program.tiles * Scratch.tileBytes(blocks.columns()) : 0;
        for (int i = 0; i < operands.length; i++) {
            bytes += blockBytes(blocks, i, operands[i]);
        }
        Parallel.run(blocks.count(), out.size(), bytes, operands, new Parallel.Task() {
            @Override
            public Parallel.Share start(MemorySegment[] memory, MemorySegment scratch) {
                return new ProgramRunner(program, operands, blocks, memory, scratch);
            }
        });
    }

    @Override
    public void run(long from, long to) {
        blocks.visit(from, to, this);
    }

    @Override
    public void startBlock(long[] offsets, int runs, int count) {
        for (int i = 0; i < offsets.length; i++) {
            if (blockAt[i] >= 0) {
                Span block = new Span(segments[tileOf[i]], blockAt[i] / widths[i], pitch(blocks));
                Transpose.copy(widths[i], new Span(memory[i], offsets[i], blocks.step(i)), block, runs, count);
            }
        }
        row = 0;
    }

    @Override
    public void visit(long[] offsets, int count) {
        for (int i = 0; i < offsets.length; i++) {
            long at = offsets[i] * widths[i];

            if (blocks.step(i) == 1) {
                starts[tileOf[i]] = at;
            } else if (blockAt[i] >= 0) {
                starts[tileOf[i]] = blockAt[i] + (long) row * pitch(blocks) * widths[i];
            } else if (i > 0 && (gatheredFrom[i] != at || gathered[i] < count)) {
                StridedMemory.copy(
                        widths[i], memory[i], at, blocks.step(i), segments[tileOf[i]], starts[tileOf[i]], 1, count);
                gatheredFrom[i] = at;
                gathered[i] = count;
            }
        }
        row++;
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
            StridedMemory.copy(
                    widths[0], segments[0], starts[0], 1, memory[0], offsets[0] * widths[0], blocks.step(0), count);
        }
    }
}
