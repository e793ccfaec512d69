package io.chagres.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.MemorySnapshot.Owner;
import io.chagres.memory.MemorySnapshot.Usage;
import io.chagres.memory.internal.Loan;
import io.chagres.memory.internal.mapped.Mappings;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.management.JMException;
import javax.management.JMX;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemorySnapshotTest {
    private static final long MIB = 1 << 20;

    private static Usage usage(String path) {
        return MemorySnapshot.take().budgets().stream()
                .filter(usage -> usage.path().equals(path))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void countsEachKindOfByteForItsBudgetAndThoseAroundIt(@TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("file"), new byte[5000]);
        Budget.trimPool();
        try (Budget job = Budget.root().child("job", 100 * MIB);
                Budget step = job.child("step", 50 * MIB);
                Budget twin = job.child("step", 50 * MIB)) {
            try (Scope scope = Scope.open(step);
                    Loan loan = Loan.of(scope.allocate(4 * MIB).asSlice(0, MIB));
                    Arena arena = Arena.ofConfined();
                    FileChannel channel = FileChannel.open(file)) {
                try (Scope inner = Scope.open()) {
                    inner.allocate(2 * MIB);
                }
                Runnable unpin = loan.countPinned();
                Mappings.map(channel, arena);
                assertThat(usage("root/job"))
                        .isEqualTo(new Usage("root/job", 100 * MIB, 4 * MIB, 6 * MIB, 2 * MIB, MIB, 5000));
                assertThat(usage("root/job/step").live()
                                + usage("root/job/step#2").live())
                        .isEqualTo(4 * MIB);
                unpin.run();
            }
            assertThat(usage("root/job")).isEqualTo(new Usage("root/job", 100 * MIB, 0, 6 * MIB, 6 * MIB, 0, 0));
        }
    }

    @Test
    void showsTheProcessBesideTheBudgetsAndOverJmx() throws JMException {
        try (Budget budget = Budget.root().child("shown", 64 * MIB);
                Scope outer = Scope.open(budget);
                Scope scope = Scope.open("pictures")) {
            scope.allocate(32 * MIB);
            MemorySnapshot snapshot = MemorySnapshot.take();
            assertThat(snapshot.resident()).isGreaterThan(32 * MIB);
            assertThat(snapshot.heapUsed()).isBetween(1L, snapshot.heapCommitted());
            assertThat(snapshot.limit().used()).isBetween(1L, snapshot.limit().bytes());
            assertThat(snapshot.toString()).containsPattern("64 MiB +32 MiB +32 MiB .* root/shown");

            MemorySnapshotMXBean bean = JMX.newMXBeanProxy(
                    ManagementFactory.getPlatformMBeanServer(),
                    new ObjectName(MemorySnapshotMXBean.NAME),
                    MemorySnapshotMXBean.class);
            assertThat(bean.getLive()).isGreaterThanOrEqualTo(32 * MIB);
            assertThat(bean.getBudgets()).containsEntry("root/shown", usage("root/shown"));
            assertThat(bean.getOwners()).contains(new Owner("scope 'pictures'", 32 * MIB, ""));
            assertThat(bean.getLimits()).anyMatch(limit -> limit.source().equals("the machine"));
        }
    }

    @Test
    void aRefusalTrimsThePoolAndListsTheLargestOwners() {
        try (Budget budget = Budget.root().child("full", 8 * MIB);
                Scope small = Scope.openDetached("small", budget);
                Scope large = Scope.openDetached("large", budget)) {
            Scope lender = Scope.openDetached("lender", budget);
            try (Loan loan = Loan.of(lender.allocate(2 * MIB))) {
                lender.close();
                small.allocate(MIB);
                large.allocate(4 * MIB);
                try (Scope temporary = Scope.open(budget)) {
                    temporary.allocate(MIB / 2);
                }
                assertThatThrownBy(() -> small.allocate(2 * MIB))
                        .isInstanceOf(BudgetExceededException.class)
                        .hasMessageContaining("the largest owners are scope 'large' 4 MiB, scope 'lender' (closed,"
                                + " but on loan) 2 MiB, scope 'small' 1 MiB.");
                assertThat(usage("root/full").pooled()).isZero();
            }
        }
    }
}
