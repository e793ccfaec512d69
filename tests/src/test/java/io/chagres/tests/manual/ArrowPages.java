package io.chagres.tests.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;

/** The docs' recipe for Arrow, word for word. */
public final class ArrowPages {
    private ArrowPages() {}

    static Tensor asTensor(Float4Vector vector) {
        if (vector.getNullCount() > 0) {
            throw new IllegalArgumentException("a tensor cannot hold the nulls of " + vector.getName());
        }
        int count = vector.getValueCount();
        if (count == 0) {
            return Tensor.zeros(DType.FLOAT32, 0);
        }
        ArrowBuf data = vector.getDataBuffer();
        MemorySegment bytes = MemorySegment.ofBuffer(data.nioBuffer(0, Math.multiplyExact(count, 4)));
        data.getReferenceManager().retain();
        return Tensor.wrap(Scope.current().adopt(bytes, data::close), DType.FLOAT32, count);
    }

    static Float4Vector asVector(String name, BufferAllocator allocator, Supplier<Tensor> compute) {
        Scope owner = Scope.openDetached(name, Scope.current().budget());
        try (Scope.Entry entry = owner.enter();
                Scope temporary = Scope.open()) {
            MemorySegment bytes = temporary.keep(compute.get().segment());
            try (ArrowBuf data =
                    allocator.wrapForeignAllocation(new ForeignAllocation(bytes.byteSize(), bytes.address()) {
                        @Override
                        protected void release0() {
                            owner.close();
                        }
                    })) {
                Float4Vector vector = new Float4Vector(name, allocator);
                vector.loadFieldBuffers(
                        new ArrowFieldNode(bytes.byteSize() / 4, 0), List.of(allocator.getEmpty(), data));
                return vector;
            }
        } catch (RuntimeException e) {
            owner.close();
            throw e;
        }
    }

    static void main() {
        try (BufferAllocator allocator = new RootAllocator();
                Budget budget = Budget.root().child("arrow", 1 << 20)) {
            Float4Vector roots;
            Tensor tensor;
            long[] address = new long[1];
            try (Scope scope = Scope.open(budget)) {
                try (Float4Vector squares = new Float4Vector("squares", allocator)) {
                    IntStream.range(0, 100).forEach(i -> squares.setSafe(i, (float) (i * i)));
                    squares.setValueCount(101);
                    assertThatThrownBy(() -> asTensor(squares)).hasMessageContaining("nulls");
                    squares.setValueCount(100);
                    tensor = asTensor(squares);
                    assertThat(tensor.segment().address()).isEqualTo(squares.getDataBufferAddress());
                }
                assertThat(allocator.getAllocatedMemory()).isPositive();
                roots = asVector("roots", allocator, () -> {
                    Tensor result = tensor.sqrt();
                    address[0] = result.segment().address();
                    return result;
                });
            }
            assertThatThrownBy(tensor::sum).isInstanceOf(IllegalStateException.class);
            try (roots) {
                assertThat(roots.getDataBufferAddress()).isEqualTo(address[0]);
                assertThat(roots.getValueCount()).isEqualTo(100);
                assertThat(roots.get(99)).isEqualTo(99);
                assertThat(budget.live()).isPositive();
            }
            assertThat(budget.live()).isZero();
        }
        System.out.println("done");
    }
}
