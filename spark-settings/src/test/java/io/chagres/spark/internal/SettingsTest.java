package io.chagres.spark.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    private final SparkConf conf = new SparkConf(false);

    @Test
    void hasDefaults() {
        assertThat(Settings.read(conf.set("spark.network.timeout", "300")))
                .isEqualTo(new Settings(
                        Settings.Transport.AUTO,
                        0,
                        64 << 20,
                        Duration.ofMinutes(5),
                        new Settings.Rdma(null, null, 0, 0, 0, null, 7),
                        true,
                        true,
                        null));
    }

    @Test
    void acceptsSparksSpellings() {
        conf.set("spark.chagres.transport", " TCP ")
                .set("spark.chagres.NATIVEMEMORY", "1GB")
                .set("spark.Chagres.pinnedMemory", "4096k")
                .set("spark.chagres.device", "ib0")
                .set("spark.chagres.port", "7400")
                .set("spark.chagres.trafficClass", "106")
                .set("spark.chagres.serviceLevel", "3")
                .set("spark.chagres.partitionKey", "0X8001")
                .set("spark.chagres.ackTimeout", "70ms")
                .set("spark.chagres.retries", "5")
                .set("spark.chagres.enabled", "FALSE")
                .set("spark.chagres.SQL.enabled", "False ")
                .set("spark.chagres.report", "hdfs:///reports")
                .set("spark.chagres.timeout", "2Min");
        assertThat(Settings.read(conf))
                .isEqualTo(new Settings(
                        Settings.Transport.TCP,
                        7400,
                        1 << 30,
                        Duration.ofMinutes(2),
                        new Settings.Rdma("ib0", 4L << 20, 106, 3, 0x8001, Duration.ofMillis(70), 5),
                        false,
                        false,
                        "hdfs:///reports"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            transprot    | tcp           | Chagres has no setting spark.chagres.transprot. After spark.chagres. it knows transport,
            transport    | rdma          | spark.chagres.transport is 'rdma', but must be auto, verbs or tcp.
            device       | ""            | spark.chagres.device is '', but must be a value
            nativeMemory | 64            | spark.chagres.nativeMemory is '64', but must be a size of at least 8m
            nativeMemory | 1.5g          | spark.chagres.nativeMemory is '1.5g', but must be a size
            pinnedMemory | 99999999999p  | spark.chagres.pinnedMemory is '99999999999p', but must be a size
            enabled      | yes           | spark.chagres.enabled is 'yes', but must be true or false.
            retries      | 8             | spark.chagres.retries is '8', but must be a whole number from 0 to 7.
            timeout      | -1s           | spark.chagres.timeout is '-1s', but must be a time above zero
            timeout      | soon          | spark.chagres.timeout is 'soon', but must be a time
            """)
    void namesWhatIsWrong(String name, String value, String message) {
        assertThatThrownBy(() -> Settings.read(conf.set("spark.chagres." + name, value)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith(message);
    }

    @Test
    void refusesTwoSpellingsThatDisagree() {
        conf.set("spark.chagres.transport", "tcp").set("spark.chagres.Transport", "verbs");
        assertThatThrownBy(() -> Settings.read(conf)).hasMessageContaining("set twice");
    }

    @Test
    void sparksOwnOptionsMayHaveSpacesAroundThem() {
        conf.set("spark.ssl.rpc.enabled", "TRUE ").set("spark.port.maxRetries", " 3");
        assertThat(Settings.whyNoTransport(conf)).startsWith("spark.ssl.rpc.enabled is set");
        assertThat(SparkOptions.number(conf, "spark.port.maxRetries", 16)).isEqualTo(3);
        assertThatThrownBy(() -> Settings.whyNoTransport(conf.set("spark.ssl.rpc.enabled", "yes")))
                .hasMessage("spark.ssl.rpc.enabled is 'yes', but must be true or false.");
    }

    @Test
    void aLeadingZeroIsNotOctal() {
        assertThat(Settings.read(conf.set("spark.chagres.trafficClass", "010"))
                        .rdma()
                        .trafficClass())
                .isEqualTo(10);
    }
}
