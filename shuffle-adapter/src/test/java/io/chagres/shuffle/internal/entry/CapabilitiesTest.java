package io.chagres.shuffle.internal.entry;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.shuffle.internal.peer.AnsweringResolver;
import io.chagres.shuffle.internal.spark.Linkage;
import io.chagres.spark.internal.Settings;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CapabilitiesTest {
    private final SparkConf conf = new SparkConf(false);

    private Capabilities support(String version) {
        return new Capabilities(conf, Settings.read(conf), version, true, new IndexShuffleBlockResolver(conf));
    }

    @Test
    void thisSparkHasAllThatWeCall() {
        assertThat(support("4.3.0-vendor.7").whyStock()).isNull();
        assertThat(support("4.3.0").resolver()).isInstanceOf(AnsweringResolver.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"3.4.4", "4.20.0", "4.4.0", "5.0.0"})
    void stepsAsideOnAnUnknownSparkWhateverTheTransport(String version) {
        conf.set("spark.chagres.transport", "verbs");
        Capabilities support = support(version);
        support.checkNamedTransport();
        assertThat(support.whyStock())
                .isEqualTo("it knows Spark 3.5, 4.0, 4.1, 4.2, 4.3, and this is Spark " + version);
        assertThat(support.resolver()).isExactlyInstanceOf(IndexShuffleBlockResolver.class);
    }

    @Test
    void stepsAsideWhereASignatureIsNotThatOfTheVersion() {
        assertThat(support("4.0.5").whyStock())
                .startsWith("this build of Spark 4.0.5 lacks ")
                .contains("ExternalSorter");
    }

    /** A vendor's Spark is made by renaming a method in a class file. */
    @ParameterizedTest
    @CsvSource({
        "org.apache.spark.shuffle.IndexShuffleBlockResolver, createTempFile, org.apache.spark.shuffle.IndexShuffleBlockResolver.createTempFile(",
        "org.apache.spark.shuffle.ShuffleWriter, getPartitionLengths, an implementation of org.apache.spark.shuffle.ShuffleWriter.XetPartitionLengths"
    })
    void namesWhatAVendorHasChanged(String type, String method, String expected, @TempDir Path folder)
            throws IOException {
        String file = type.replace('.', '/') + ".class";
        try (InputStream in = getClass().getClassLoader().getResourceAsStream(file)) {
            String patched = new String(in.readAllBytes(), ISO_8859_1).replace(method, "X" + method.substring(1));
            Files.createDirectories(folder.resolve(file).getParent());
            Files.writeString(folder.resolve(file), patched, ISO_8859_1);
        }
        List<URL> path = new ArrayList<>(List.of(folder.toUri().toURL()));
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            path.add(Path.of(entry).toUri().toURL());
        }
        try (URLClassLoader vendor =
                new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            assertThat(Linkage.firstMissing(vendor, List.of(Engine.class.getName())))
                    .startsWith(expected);
        }
    }

    @Test
    void aNamedTransportIsNeverQuietlyDropped() {
        support("4.3.0").checkNamedTransport();
        conf.set("spark.chagres.transport", "verbs").set("spark.ssl.rpc.enabled", "true");
        assertThatThrownBy(support("4.3.0")::checkNamedTransport)
                .hasMessageContaining(
                        "transport=verbs, because spark.ssl.rpc.enabled is set and Chagres does not encrypt");
        conf.set("spark.chagres.enabled", "false");
        support("4.3.0").checkNamedTransport();
    }
}
