package io.chagres.tensor.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KernelSourcesTest {
    @Test
    void theCommittedLoopsAreTheGeneratorsOutput() throws IOException {
        Path folder = Project.root().resolve(KernelSources.FOLDER);
        Map<String, String> expected = KernelSources.all();
        assertThat(folder.toFile().list()).hasSize(expected.size());
        for (Map.Entry<String, String> file : expected.entrySet()) {
            assertThat(Files.readString(folder.resolve(file.getKey() + ".java")).equals(file.getValue()))
                    .as("%s is current; if not, run native-build/kernels/regenerate", file.getKey())
                    .isTrue();
        }
    }
}
