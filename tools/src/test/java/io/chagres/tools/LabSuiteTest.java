package io.chagres.tools;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Lab;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class LabSuiteTest {
    @Test
    void allPassOnSoftRoce() {
        Lab.runTaggedTests(Duration.ofMinutes(10), LabSuiteTest.class);
    }

    @Test
    @Tag("matrix")
    void twoHostsSeeTheMarkingSurviveLossAndReportACutLink() {
        String output = Lab.runInPair(Duration.ofMinutes(10), Lab.java(List.of(), TwoHosts.class))
                .ok();
        System.out.print(output);
        assertThat(output).contains("1: a cut link gives", "2: a cut link gives");
    }
}
