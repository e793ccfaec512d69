package io.chagres.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import org.junit.jupiter.api.Test;

class QueueBudgetTest extends OnDevice {
    @Test
    void queuesAreChargedWhileTheyLiveAndAFailureChargesNothing() {
        Budget queues = budget.child("queues", 128 << 10);
        try (Device charged = Device.open(PORT.device(), queues)) {
            ProtectionDomain domain = charged.createProtectionDomain();
            CompletionQueue queue = charged.createCompletionQueue(511);
            assertThat(queues.live()).isEqualTo(32 << 10);
            domain.createSharedReceiveQueue(queue, 128, 1);
            QueuePair pair = domain.createQueuePair(PORT, queue, queue, QueuePairOptions.defaults());
            assertThat(queues.live()).isEqualTo((32 + 16 + 36) << 10);
            assertThatThrownBy(() -> charged.createCompletionQueue(1023)).isInstanceOf(BudgetExceededException.class);
            assertThatThrownBy(() -> domain.createQueuePair(PORT, queue, queue, QueuePairOptions.defaults()))
                    .hasMessageContaining("does not fit");
            pair.close();
            assertThat(queues.live()).isEqualTo((32 + 16) << 10);
        }
        assertThat(queues.live()).isZero();
    }
}
