package io.chagres.memory.internal.jfr;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.testing.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TraceTest {
    @Test
    void largeAllocationsAreRecordedWithTheirStacks(@TempDir Path folder) throws IOException {
        Budget.trimPool();
        try (Budget budget = Budget.root().child("traced", 1 << 30);
                Recording recording = new Recording()) {
            recording.disable("io.chagres.Transfer");
            recording.start();
            for (int i = 0; i < 2; i++) {
                try (Scope scope = Scope.open(budget)) {
                    scope.allocate(1000);
                    scope.allocate(3 << 20);
                }
            }
            assertThat(Trace.TRANSFER.begin(1 << 20)).isNull();
            recording.dump(folder.resolve("a.jfr"));
        }
        assertThat(Trace.ALLOCATION.begin(1 << 20)).isNull();
        assertThat(RecordingFile.readAllEvents(folder.resolve("a.jfr")))
                .filteredOn(event -> event.getEventType().getName().equals("io.chagres.Allocation"))
                .allMatch(event -> event.getStackTrace().getFrames().toString().contains("TraceTest"))
                .map(event ->
                        event.getString("operation") + " " + event.getLong("bytes") + " " + event.getString("subject"))
                .containsExactly("system 3145728 traced", "pool 3145728 traced");
    }

    @Test
    void withNoRecordingTheRecorderIsNeverLoadedAndNeedNotBeThere() {
        assertThat(run("-Xlog:class+load"))
                .contains("internal.jfr.Trace ")
                .doesNotContain("internal.jfr.Events", "jdk.jfr.Event ");
        assertThat(run("--limit-modules=java.base")).contains("allocated 3145728");
    }

    private static String run(String flag) {
        return Child.run(Duration.ofMinutes(1), Child.java(List.of(flag, "-Dchagres.memory.watch=false"), Large.class))
                .ok();
    }

    static final class Large {
        private Large() {}

        static void main() {
            System.out.println("allocated " + Scope.current().allocate(3 << 20).byteSize());
        }
    }
}
