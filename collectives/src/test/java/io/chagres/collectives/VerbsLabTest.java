package io.chagres.collectives;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.tensor.DType;
import io.chagres.tensor.Tensor;
import io.chagres.testing.Child;
import io.chagres.testing.Lab;
import io.chagres.transport.Kind;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
final class VerbsLabTest {
    static final class Guest {
        private Guest() {}

        /** The kernel's list of regions, which numbers them in sequence. */
        private static String regions() {
            return Child.run(Ranks.PATIENCE, List.of("rdma", "res", "show", "mr"))
                    .ok();
        }

        public static void main(String[] arguments) throws Exception {
            Ranks.run(Kind.VERBS, 3, group -> {
                for (int length : new int[] {0, 2, 1536, 40_001}) {
                    Exercises.all(group, length);
                }
                Tensor ones = Tensor.ones(DType.FLOAT32, 1 << 20);
                group.allReduce(ones, Reduction.SUM);
                group.barrier();
                String regions = group.rank() == 0 ? regions() : "";
                group.allReduce(ones, Reduction.SUM);
                group.barrier();
                assertThat(group.rank() == 0 ? regions() : "")
                        .as("registrations, once warm")
                        .isEqualTo(regions);
                assertThat(List.of(ones.min().item(), ones.max().item())).containsOnly(9.0);
                group.barrier();
                if (group.rank() == 1) { // The other two have left, or are about to.
                    assertThatThrownBy(group::barrier).hasMessageContaining("failed or left");
                }
            });
            System.out.println("all operations are right");
        }
    }

    @Test
    void everyOperationWorksOnSoftRoce() {
        assertThat(Lab.runMain(Duration.ofMinutes(10), Guest.class).ok()).contains("all operations are right");
    }
}
