package io.chagres.shuffle.internal.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.shuffle.internal.Payloads;
import io.chagres.shuffle.internal.resource.Spiller;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.Adler32;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class BlockFormatTest {
    private static final int PARTITION = 7;

    static Stream<String> formats() {
        return Stream.of("none", "lz4", "zstd", "snappy", "lzf", "lz4 encrypted", "zstd encrypted");
    }

    private static byte[] block(BlockFormat format, int partition, Spiller.Content content) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (BlockOutput out = new BlockOutput(format)) {
            Adler32 checksum = new Adler32();
            out.beginBlock(Channels.newChannel(file), partition, checksum);
            content.writeTo(out);
            long length = out.endBlock();
            out.flush();
            Adler32 expected = new Adler32();
            expected.update(file.toByteArray());
            assertThat(length).isEqualTo(file.size());
            assertThat(checksum.getValue()).isEqualTo(expected.getValue());
        }
        return file.toByteArray();
    }

    private static byte[] block(BlockFormat format, byte[] direct, byte[] stream) throws IOException {
        return block(format, PARTITION, out -> {
            out.write(Encoding.DIRECT, direct, 0, direct.length);
            out.write(Encoding.STREAM, ByteBuffer.allocateDirect(stream.length).put(stream), 0, stream.length);
        });
    }

    private static byte[] noise(int length) {
        byte[] noise = new byte[length];
        new Random(length).nextBytes(noise);
        return noise;
    }

    @ParameterizedTest
    @MethodSource("formats")
    void payloadsOfAwkwardLengthsComeBack(String codec) throws IOException {
        BlockFormat format = Payloads.format(codec);
        assertThat(block(format, new byte[0], new byte[0])).isEmpty();
        for (int length : new int[] {1, 32_767, 32_768, 32_769, 65_536, 700_001}) {
            byte[] block = block(format, noise(length), new byte[length]);
            assertThat(Payloads.sections(format, Payloads.stored(block, PARTITION)))
                    .containsEntry(Encoding.DIRECT, noise(length))
                    .containsEntry(Encoding.STREAM, new byte[length]);
            assertThat(block.length < 1.1 * length).isEqualTo(format.isCompressed() && length > 1);
        }
    }

    @ParameterizedTest
    @MethodSource("formats")
    void framesAreCopiedBetweenOtherBytes(String codec) throws IOException {
        BlockFormat format = Payloads.format(codec);
        byte[] all = noise(100_000);
        byte[] middle = block(format, Arrays.copyOfRange(all, 10, 90_000), new byte[0]);
        for (int end : new int[] {90_000, 100_000}) {
            byte[] joined = block(format, 3, out -> {
                out.prefaceWith(new byte[] {42});
                out.write(Encoding.DIRECT, all, 0, 10);
                try (BlockInput in = new BlockInput(format)) {
                    out.copyFrames(in.open(Payloads.stored(middle, PARTITION)));
                }
                out.write(Encoding.DIRECT, all, 90_000, end - 90_000);
            });
            assertThat(Payloads.sections(format, Payloads.stored(joined, 3)))
                    .containsEntry(Encoding.CLASSES, new byte[] {42})
                    .containsEntry(Encoding.DIRECT, Arrays.copyOf(all, end));
        }
    }

    @Test
    void theLayoutIsTheDocumentedOne() throws IOException {
        CRC32C crc = new CRC32C();
        crc.update(HexFormat.of().parseHex("07000000" + "00000000" + "a003010203"));
        assertThat(HexFormat.of().formatHex(block(Payloads.format("none"), new byte[] {1, 2, 3}, new byte[0])))
                .isEqualTo("a0" + "03" + "010203"
                        + HexFormat.of().toHexDigits(Integer.reverseBytes((int) crc.getValue())));
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "lz4", "zstd", "lz4 encrypted"})
    void everyFlippedBitAndEveryCutIsNoticed(String codec) throws IOException {
        BlockFormat format = Payloads.format(codec);
        byte[] block = block(format, new byte[100], new byte[] {1, 2, 3});
        for (int bit = 0; bit < 8 * block.length; bit++) {
            byte[] flipped = block.clone();
            flipped[bit / 8] ^= (byte) (1 << bit % 8);
            assertDamaged(format, flipped, PARTITION);
        }
        for (int cut = 1; cut <= block.length; cut++) {
            assertDamaged(format, Arrays.copyOf(block, block.length - cut), PARTITION);
            assertDamaged(format, Arrays.copyOfRange(block, cut, block.length), PARTITION);
        }
        assertDamaged(format, Arrays.copyOf(block, block.length + 1), PARTITION);
        assertDamaged(format, block, PARTITION + 1);
    }

    @Test
    void aBatchMustHoldEveryBlockThatWasAskedFor() throws IOException {
        BlockFormat format = Payloads.format("lz4");
        ByteArrayOutputStream batch = new ByteArrayOutputStream();
        for (int partition : new int[] {2, 5}) {
            batch.writeBytes(block(
                    format, partition, out -> out.write(Encoding.ROWS, new byte[] {(byte) partition}, 0, 1)));
        }
        assertThat(Payloads.sections(format, Payloads.stored(batch.toByteArray(), 2, 5)))
                .containsEntry(Encoding.ROWS, new byte[] {2, 5});
        assertDamaged(format, batch.toByteArray(), 2, 5, 6);
        assertDamaged(format, batch.toByteArray(), 2, 3, 5);
        assertDamaged(format, batch.toByteArray(), 2);
    }

    @ParameterizedTest
    @MethodSource("formats")
    void damageAnywhereIsMendedFromASecondCopyOnce(String codec) throws IOException {
        BlockFormat format = Payloads.format(codec);
        byte[] good = block(format, noise(200_000), new byte[0]);
        for (int at : new int[] {0, 20, 100_000, good.length - 1}) {
            byte[] bad = good.clone();
            bad[at] ^= 1;
            assertThat(Payloads.sections(format, twice(bad, good))).containsEntry(Encoding.DIRECT, noise(200_000));
            assertThatThrownBy(() -> Payloads.sections(format, twice(bad, bad)))
                    .isInstanceOf(DamagedDataException.class);
        }
    }

    private static StoredBlocks twice(byte[] first, byte[] second) {
        return new StoredBlocks(
                new Chunks(first, 90_000), List.of(PARTITION), first.length, () -> new ByteArrayInputStream(second));
    }

    private static void assertDamaged(BlockFormat format, byte[] block, Integer... partitions) {
        for (InputStream in : List.of(
                new ByteArrayInputStream(block), new Chunks(block, block.length - 1), new Chunks(block, 1000))) {
            assertThatThrownBy(() ->
                            Payloads.sections(format, new StoredBlocks(in, List.of(partitions), block.length, null)))
                    .isInstanceOf(DamagedDataException.class);
        }
    }

    @ParameterizedTest
    @MethodSource("formats")
    void framesAreDecodedInTheBufferThatWasFilledUnlessTheySpanTwo(String codec) throws IOException {
        BlockFormat format = Payloads.format(codec);
        byte[] text = noise(1 << 20);
        for (int i = 0; i < text.length; i++) {
            text[i] = i % 64 < 32 ? text[i] : 0;
        }
        byte[] block = block(format, text, noise(50_000));
        for (int chunk : new int[] {1000, 300_000, block.length}) {
            Chunks chunks = new Chunks(block, chunk);
            assertThat(Payloads.sections(format, new StoredBlocks(chunks, List.of(PARTITION), block.length, null)))
                    .containsEntry(Encoding.DIRECT, text)
                    .containsEntry(Encoding.STREAM, noise(50_000));
            assertThat(chunks.position).isEqualTo(block.length);
            if (!format.isEncrypted()) {
                assertThat(chunks.copied).isLessThanOrEqualTo((block.length - 1) / chunk * (format.frameBytes() + 16));
            }
        }
    }

    /** Bytes in buffers of one size, each of which is overwritten once it has been given back. */
    private static final class Chunks extends LendingInput {
        private final byte[] bytes;
        private final int size;
        private ByteBuffer lent;
        int position;
        int copied;

        Chunks(byte[] bytes, int size) {
            this.bytes = bytes;
            this.size = Math.max(size, 1);
        }

        private int inChunk() {
            return Math.min(bytes.length - position, size - position % size);
        }

        @Override
        public int read(byte[] into, int offset, int length) {
            assertThat(lent).isNull();
            int count = Math.min(length, inChunk());
            System.arraycopy(bytes, position, into, offset, count);
            position += count;
            copied += count;
            return count == 0 && length > 0 ? -1 : count;
        }

        @Override
        public ByteBuffer borrow() {
            assertThat(lent).isNull();
            if (inChunk() > 0) {
                lent = ByteBuffer.allocateDirect(inChunk()).put(0, bytes, position, inChunk());
            }
            return lent;
        }

        @Override
        public boolean endsWithBorrowed() {
            return position + inChunk() == bytes.length;
        }

        @Override
        public void giveBack(int used) {
            lent.clear().put(new byte[lent.capacity()]);
            lent = null;
            position += used;
        }
    }
}
