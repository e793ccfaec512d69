package io.chagres.verbs;

import io.chagres.testing.Lab;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs this module's tests that need a device, all in one guest. */
@Tag("slow")
class LabSuiteTest {
    @Test
    void allPassOnSoftRoce() {
        Lab.runTaggedTests(Duration.ofMinutes(8), LabSuiteTest.class, "-Dchagres.memory.limit=8g");
    }
}
