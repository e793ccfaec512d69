package io.chagres.shuffle.internal.resource;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompressionTest {
    private static final long GB = 1_000_000_000;

    private record Given(Compression.Disk disk, int hosts, boolean usesNetwork, double linkRate)
            implements Compression.Surroundings {}

    /** A stage of 100 maps, on disks of 1000 GB. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            800 | 1 | 0   | 1 | none, because the blocks stay on one host
            800 | 4 | 0   | 1 | LZ4, because no fetch has measured the network yet
            800 | 4 | 120 | 1 | LZ4, because the network gives a task under
            800 | 4 | 900 | 1 | none, because the network gives a task over
            800 | 1 | 0   | 3 | LZ4, because the disk is short of space
            800 | 4 | 900 | 3 | none, because the network gives a task over
            160 | 4 | 900 | 1 | LZ4, because the disk is short of space
            100 | 1 | 0   | 0 | LZ4, because the disk is short of space
            """)
    void weighsTheDiskAndThenTheNetwork(long freeGb, int hosts, double mbPerSecond, long mapGb, String note) {
        Given given = new Given(new Compression.Disk(freeGb * GB, 1000 * GB), hosts, hosts > 1, mbPerSecond * 1e6);
        Compression.Choice choice = new Compression(new SparkConf(false), given).forMapOutput(mapGb * GB, 100);
        assertThat(choice.note()).startsWith(note);
        assertThat(choice.compress()).isEqualTo(note.startsWith("LZ4"));
    }

    @Test
    void whatTheUserSetWins() {
        Given tight = new Given(new Compression.Disk(GB, 1000 * GB), 4, true, 1e6);
        SparkConf conf = new SparkConf(false);
        assertThat(new Compression(conf, tight).forSpill(1)).isTrue();

        Compression off = new Compression(conf.set("spark.shuffle.compress", "FALSE"), tight);
        assertThat(off.forMapOutput(GB, 1))
                .isEqualTo(new Compression.Choice(false, "none, because spark.shuffle.compress says so"));
        assertThat(off.forSpill(1)).isFalse();

        Compression onlySpills = new Compression(conf.set("spark.shuffle.spill.compress", "true"), tight);
        assertThat(onlySpills.forMapOutput(GB, 1).compress()).isFalse();
        assertThat(onlySpills.forSpill(1)).isTrue();
    }
}
