package io.chagres.collectives;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.transport.Kind;
import io.chagres.transport.TransportException;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

final class DisagreementTest {
    @Test
    void whicheverRankDiffersAllFailWithWhatEachSaidAndCanGoOn() throws Exception {
        Map<String, Ranks.Body> others = new TreeMap<>(Map.of(
                "barrier", Group::barrier,
                "allReduce (max) of 3 float32", group -> group.allReduce(Tensor.zeros(DType.FLOAT32, 3), Reduction.MAX),
                "allReduce (sum) of 3 int32", group -> group.allReduce(Tensor.zeros(DType.INT32, 3), Reduction.SUM),
                "allReduce (sum) of 100000 float32",
                        group -> group.allReduce(Tensor.zeros(DType.FLOAT32, 100_000), Reduction.SUM),
                "broadcast of 3 float32 with root 1", group -> group.broadcast(Tensor.zeros(DType.FLOAT32, 3), 1)));
        for (int size : new int[] {2, 3, 6}) {
            Ranks.run(Kind.SHM, size, group -> {
                Tensor ones = Tensor.full(DType.FLOAT32, 1, 3);
                Ranks.Body usual = same -> same.allReduce(ones, Reduction.SUM);
                for (int odd = 0; odd < size; odd++) {
                    for (var other : others.entrySet()) {
                        Ranks.Body body = group.rank() == odd ? other.getValue() : usual;
                        assertThatThrownBy(() -> body.on(group))
                                .isInstanceOf(DisagreementException.class)
                                .hasMessageContainingAll(
                                        "rank " + odd + " said " + other.getKey(), "said allReduce (sum) of 3 float32");
                    }
                }
                usual.on(group);
                assertThat(ones.toFloatArray()).containsOnly(size);
            });
        }
    }

    @Test
    void ranksThatSaidTheSameAreNamedTogether() throws Exception {
        Ranks.run(
                Kind.TCP,
                5,
                group -> assertThatThrownBy(
                                () -> group.broadcast(Tensor.zeros(DType.INT8, 2), group.rank() == 3 ? 1 : 0))
                        .hasMessage("broadcast: the ranks disagree: ranks 0-2, 4 said broadcast of 2 int8 with root 0;"
                                + " rank 3 said broadcast of 2 int8 with root 1"));
    }

    @Test
    void aReceiveWithNoTensorFitsAnySendAndNothingElse() throws Exception {
        Ranks.run(Kind.TCP, 2, group -> {
            Tensor turned = Tensor.arange(DType.INT32, 0, 600_000, 1)
                    .reshape(2, 3, 100_000)
                    .permute(2, 0, 1);
            for (Tensor sent : new Tensor[] {turned, Tensor.full(DType.BFLOAT16, 3), Tensor.zeros(DType.BOOL, 0, 5)}) {
                if (group.rank() == 0) {
                    group.send(sent, 1);
                } else {
                    Tensor received = group.receive(0);
                    assertThat(received.dtype()).isEqualTo(sent.dtype());
                    assertThat(received.shape()).isEqualTo(sent.shape());
                    assertThat(received.equal(sent).all().item()).isEqualTo(1);
                }
            }
            Ranks.Body both = group.rank() == 0 ? g -> g.receive(turned, 1) : g -> g.receive(0);
            assertThatThrownBy(() -> both.on(group)).isInstanceOf(DisagreementException.class);
            assertThatThrownBy(() -> group.receive(1 - group.rank())).isInstanceOf(DisagreementException.class);
            group.barrier();
            Ranks.Body crossed = group.rank() == 0 ? Group::barrier : g -> g.receive(0);
            assertThatThrownBy(() -> crossed.on(group))
                    .hasMessageContainingAll("rank 0 said barrier", "rank 1 said receive");
        });
    }

    @Test
    void aSendAndAReceiveMustFit() throws Exception {
        Ranks.run(Kind.TCP, 2, group -> {
            int peer = 1 - group.rank();
            Tensor tensor = Tensor.zeros(DType.INT8, 2 + group.rank());
            assertThatThrownBy(() -> group.send(tensor, peer)).hasMessageContainingAll("send of 2", "send of 3");
            Ranks.Body unequal = peer == 1 ? g -> g.send(tensor, 1) : g -> g.receive(tensor, 0);
            assertThatThrownBy(() -> unequal.on(group))
                    .hasMessageContainingAll("rank 0 said send of 2 int8", "rank 1 said receive of 3 int8");
            group.barrier();
            Ranks.Body crossed = peer == 1 ? g -> g.send(tensor, 1) : Group::barrier;
            assertThatThrownBy(() -> crossed.on(group))
                    .isInstanceOf(DisagreementException.class)
                    .hasMessageContainingAll("rank 0 said send", "rank 1 said barrier", "now closed");
            assertThatThrownBy(group::barrier).isInstanceOf(TransportException.class);
        });
    }
}
