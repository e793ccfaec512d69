package io.chagres.shuffle.internal.format;

import static io.chagres.shuffle.internal.Payloads.sections;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.Channels;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.zip.Adler32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FrameTest {
    private static final int PARTITION = 7;

    private static byte[] block(boolean compress, byte[] direct, byte[] stream) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        FrameWriter frames =
                new FrameWriter(Channels.newChannel(out), MemorySegment.ofArray(new byte[150_000]), compress);
        Adler32 checksum = new Adler32();
        frames.beginBlock(PARTITION, checksum);
        frames.write(Encoding.DIRECT, direct, 0, direct.length);
        frames.write(Encoding.STREAM, stream, 0, stream.length);
        long length = frames.endBlock();
        frames.flush();
        Adler32 expected = new Adler32();
        expected.update(out.toByteArray());
        assertThat(length).isEqualTo(out.size());
        assertThat(checksum.getValue()).isEqualTo(expected.getValue());
        return out.toByteArray();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void payloadsOfAwkwardLengthsComeBack(boolean compress) throws IOException {
        for (int length : new int[] {1, 65_535, 65_536, 65_537, 131_072, 700_001}) {
            byte[] noise = new byte[length];
            new Random(length).nextBytes(noise);
            byte[] block = block(compress, noise, new byte[length]);
            assertThat(sections(block, PARTITION))
                    .containsEntry(Encoding.DIRECT, noise)
                    .containsEntry(Encoding.STREAM, new byte[length]);
            assertThat(block.length < 2 * length).isEqualTo(compress && length > 1);
        }
    }

    @Test
    void theLayoutIsTheDocumentedOne() throws IOException {
        assertThat(block(false, new byte[0], new byte[0])).isEmpty();
        assertThat(HexFormat.of().formatHex(block(false, new byte[] {1, 2, 3}, new byte[0])))
                .matches("c6" + "01" + "00" + "31" + "07000000" + "03000000" + "[0-9a-f]{8}" + "010203");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyFlippedBitAndEveryCutIsNoticed(boolean compress) throws IOException {
        byte[] block = block(compress, new byte[100], new byte[] {1, 2, 3});
        for (int bit = 0; bit < 8 * block.length; bit++) {
            byte[] flipped = block.clone();
            flipped[bit / 8] ^= (byte) (1 << bit % 8);
            assertDamaged(flipped, PARTITION);
        }
        for (int cut = 1; cut <= block.length; cut++) {
            assertDamaged(Arrays.copyOf(block, block.length - cut), PARTITION);
            assertDamaged(Arrays.copyOfRange(block, cut, block.length), PARTITION);
        }
        assertDamaged(Arrays.copyOf(block, block.length + 1), PARTITION);
        assertDamaged(block, PARTITION + 1);
    }

    private static void assertDamaged(byte[] block, int partition) {
        assertThatThrownBy(() -> sections(block, partition))
                .isInstanceOf(IOException.class)
                .isNotInstanceOf(EOFException.class)
                .hasMessageStartingWith("damaged shuffle data");
    }
}
