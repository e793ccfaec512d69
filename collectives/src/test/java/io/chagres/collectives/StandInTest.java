package io.chagres.collectives;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.testing.StandIn;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Collectives over verbs, where the provider counts registrations. */
final class StandInTest {
    static final class Members {
        private Members() {}

        public static void main(String[] arguments) throws Exception {
            // The ranks share this process's limit of 8 MiB, so each has half of the usual room and half of 4 MiB.
            Ranks.run(2, _ -> verbs(3584 << 10), group -> {
                Tensor data = Tensor.ones(DType.FLOAT32, 1 << 19);
                group.allReduce(data, Reduction.SUM);
                group.barrier();
                long warm = StandIn.counts().registrations();
                group.allReduce(data, Reduction.SUM);
                assertThat(StandIn.counts().registrations()).isEqualTo(warm);
                assertThat(data.sum().item()).isEqualTo(4 << 19);
            });
            assertThat(StandIn.counts().mostReceivesPosted())
                    .as("chunks in flight")
                    .isEqualTo(4);
            for (int size : new int[] {3, 4}) {
                assertThat(bits(Kind.VERBS, size)).isEqualTo(bits(Kind.TCP, size));
            }
            System.out.println("done");
        }

        private static Group.Builder verbs(long pinned) {
            return Ranks.builder(Kind.VERBS)
                    .transport(endpoint -> endpoint.kind(Kind.VERBS).pinnedMemory(pinned));
        }

        /** The steps are longer over verbs, and the results must not show it. */
        private static Set<Integer> bits(Kind kind, int size) throws Exception {
            Set<Integer> hashes = ConcurrentHashMap.newKeySet();
            Ranks.run(size, _ -> kind == Kind.VERBS ? verbs(1792 << 10) : Ranks.builder(kind), group -> {
                for (int length : new int[] {100_001, 1_200_001}) {
                    Tensor data = Tensor.uniform(DType.FLOAT32, new Random(group.rank()), length);
                    group.allReduce(data, Reduction.MEAN);
                    hashes.add(Arrays.hashCode(data.toFloatArray()));
                }
                Exercises.all(group, 140_003);
            });
            assertThat(hashes).hasSize(2);
            return hashes;
        }
    }

    @Test
    void aWarmAllReduceRegistersNothingAndGivesTheSameBits(@TempDir Path folder) throws IOException {
        StandIn.require();
        assertThat(new StandIn(folder).run("good", Members.class)).contains("done");
    }
}
