package io.chagres.tensor.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.memory.BudgetExceededException;
import io.chagres.memory.Scope;
import io.chagres.tensor.DType;
import io.chagres.tensor.Samples;
import io.chagres.tensor.Tensor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NpyTest {
    @TempDir
    Path folder;

    private Path file(int version, String header, String hexData) throws IOException {
        byte[] data = HexFormat.of().parseHex(hexData);
        ByteBuffer bytes =
                ByteBuffer.allocate(12 + header.length() + data.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.put("\u0093NUMPY".getBytes(ISO_8859_1)).put((byte) version).put((byte) 0);
        (version == 1 ? bytes.putShort((short) header.length()) : bytes.putInt(header.length()))
                .put(header.getBytes(ISO_8859_1))
                .put(data);
        return Files.write(folder.resolve("array.npy"), Arrays.copyOf(bytes.array(), bytes.position()));
    }

    private static String header(String descr, String shape) {
        return "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
    }

    /** Checks the message, and that nothing was allocated first. */
    private static void assertRefused(Path file, String why) {
        try (Budget budget = Budget.root().child("refused", 1 << 20);
                Scope scope = Scope.open(budget)) {
            assertThatThrownBy(() -> Npy.read(file))
                    .isInstanceOf(UncheckedIOException.class)
                    .hasMessageStartingWith("cannot read " + file + ": ")
                    .hasMessageContaining(why)
                    .hasMessageNotContaining("\n");
            assertThat(budget.peak()).isZero();
        }
    }

    @Test
    void everyTypeAndViewComesBack() {
        Path file = folder.resolve("x.npy");
        Samples.forSeeds(150, random -> {
            DType any = Samples.anyType(random);
            Tensor tensor = Samples.view(
                    random, any == DType.BFLOAT16 ? DType.FLOAT16 : any, Samples.anyShape(random, random.nextInt(4)));
            Npy.write(file, tensor);
            Tensor back = Npy.read(file);
            assertThat(back.dtype()).isEqualTo(tensor.dtype());
            assertThat(back.shape()).isEqualTo(tensor.shape());
            assertThat(Samples.values(back)).isEqualTo(Samples.values(tensor));
        });
    }

    @Test
    void writesTheBytesOfTheFormat() throws IOException {
        Path file = folder.resolve("x.npy");
        Npy.write(file, Tensor.of(new short[] {1, 258}));
        String dictionary = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
        assertThat(Files.readString(file, ISO_8859_1))
                .isEqualTo("\u0093NUMPY\1\0v\0" + dictionary + " ".repeat(60) + "\n\1\0\2\1");
    }

    @Test
    void aLargeScatteredViewIsWrittenInPieces() {
        Path file = folder.resolve("x.npy");
        Tensor view = Tensor.uniform(DType.FLOAT64, new SplittableRandom(1), 1, 3, 700_001)
                .flip(2);
        try (Budget budget = Budget.root().child("pieces", 5 << 20);
                Scope scope = Scope.open(budget)) {
            Npy.write(file, view);
        }
        assertThat(Arrays.mismatch(Npy.read(file).toDoubleArray(), view.toDoubleArray()))
                .isEqualTo(-1);
    }

    @ParameterizedTest
    @CsvSource({
        "1, >i2, fffe0102, INT16, -2, 258",
        "2, >f4, 3fc00000c0000000, FLOAT32, 1.5, -2",
        "3, >f8, 3ff8000000000000c000000000000000, FLOAT64, 1.5, -2",
        "1, >f2, 3e00c000, FLOAT16, 1.5, -2",
        "1, >u2, fffe0102, INT32, 65534, 258",
        "1, <u4, feffffff02010000, INT64, 4294967294, 258",
        "1, >u8, 00000001000000000000000000000002, INT64, 4294967296, 2",
        "1, |b1, 0700, BOOL, 1, 0",
        "1, B, ff01, UINT8, 255, 1",
        "1, float32, 0000c03f000000c0, FLOAT32, 1.5, -2"
    })
    void readsEachVersionOrderAndWidth(int version, String descr, String data, DType dtype, double first, double second)
            throws IOException {
        Tensor tensor = Npy.read(file(version, header("'" + descr + "'", "(2,)"), data));
        assertThat(tensor.dtype()).isEqualTo(dtype);
        assertThat(tensor.toDoubleArray()).containsExactly(first, second);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'descr':'|i1','fortran_order':True,'shape':(2,3)}",
                "  { \"shape\" : ( 2 , 3 , ) ,\n\t\"fortran_order\" : True , \"descr\" : \"i1\" , }   \r\n",
                "{u'descr': u'<i1', u'fortran_order': True, u'shape': (2L, 3L)}",
                "{'''descr''': '=' \"i1\", # a comment\n 'fortran_order': (True), 'sh\\x61pe': ((+2), 0x3)}"
            })
    void theHeaderIsAPythonLiteral(String header) throws IOException {
        Tensor tensor = Npy.read(file(1, header, "010402050306ffff"));
        assertThat(tensor.shape()).containsExactly(2, 3);
        assertThat(tensor.toIntArray()).containsExactly(1, 2, 3, 4, 5, 6);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '"',
            value = {
                "'|O'; (1,); pickled",
                "'<c16'; (1,); complex",
                "[('a', '<i4'), ('b', '<f8', (2,))]; (1,); structured",
                "'<U5'; (1,); strings",
                "'<M8[ns]'; (1,); dates",
                "'<f16'; (1,); long doubles",
                "''; (1,); unknown type",
                "3; (1,); not a type",
                "'<f8'; (1); not a tuple",
                "'<f8'; (-1,); not a tuple of sizes",
                "'<f8'; (1.5,); damaged",
                "'<f8'; (2,); needs 16 bytes after the header, and there are 8",
                "'<f8'; (1000000, 1000000); truncated",
                "'<f8'; (4294967296, 4294967296); oversized",
                "'<f8'; (0, 4294967296, 4294967296); oversized",
                "'<f8'; (99999999999999999999,); oversized",
                "'<f8', 'more': 1; (1,); exactly descr"
            })
    void whatCannotBeReadIsNamed(String descr, String shape, String why) throws IOException {
        assertRefused(file(1, header(descr, shape), "00".repeat(8)), why);
    }

    @Test
    void otherFilesAreNamed() throws IOException {
        assertRefused(folder.resolve("absent.npy"), "no such file");
        assertRefused(folder, "folder");
        assertRefused(Files.writeString(folder.resolve("a.csv"), "1,2,3\n4,5,6\n"), "not a .npy file");
        assertRefused(Files.writeString(folder.resolve("a.npz"), "PK\3\4......"), ".npz");
        assertRefused(file(4, header("'<f8'", "()"), ""), "version is 4.0");
        assertRefused(file(2, "(".repeat(100_000), ""), "nesting");
        assertRefused(file(1, header("'<f8'", "(" + "1,".repeat(65) + ")"), ""), "65 axes");
        assertRefused(
                Files.write(folder.resolve("h.npy"), HexFormat.of().parseHex("934e554d50590200ffffffff")), "oversized");
    }

    @Test
    void everyTruncationIsRefused() throws IOException {
        byte[] whole = Files.readAllBytes(file(1, header("'<i2'", "(2,)"), "01000200"));
        for (int length = 0; length < whole.length; length++) {
            assertRefused(
                    Files.write(folder.resolve("cut.npy"), Arrays.copyOf(whole, length)),
                    length == 0 ? "empty" : "truncated");
        }
    }

    @Test
    void aDamagedHeaderIsReadOrRefusedInWords() throws IOException {
        byte[] whole = Files.readAllBytes(file(1, header("'<i2'", "(2, 2)"), "00".repeat(64)));
        byte[] alphabet = "(){}[]'\",:\\#-+_ \n0129xLuUfT\0".getBytes(ISO_8859_1);
        SplittableRandom random = new SplittableRandom(1);
        int refused = 0;
        for (int round = 0; round < 1500; round++) {
            byte[] damaged = whole.clone();
            for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
                damaged[random.nextInt(6, whole.length - 64)] = alphabet[random.nextInt(alphabet.length)];
            }
            Path file = Files.write(folder.resolve("damaged.npy"), damaged);
            try (Scope scope = Scope.open()) {
                assertThat(Npy.read(file).size()).isLessThan(128);
            } catch (UncheckedIOException e) {
                assertThat(e).hasMessageStartingWith("cannot read " + file);
                refused++;
            }
        }
        assertThat(refused).isBetween(1000, 1499);
    }

    @Test
    void aFailedReadLeavesNothingInTheScope() throws IOException {
        try (Budget budget = Budget.root().child("small", 4096);
                Scope scope = Scope.open(budget)) {
            Path unsigned = file(1, header("'<u8'", "(1,)"), "ff".repeat(8));
            assertThatThrownBy(() -> Npy.read(unsigned)).hasMessageContainingAll("uint64", "18446744073709551615");
            Path large = file(1, header("'|u1'", "(8192,)"), "00".repeat(8192));
            assertThatThrownBy(() -> Npy.read(large))
                    .isInstanceOf(BudgetExceededException.class)
                    .hasMessageContainingAll(large.toString(), "small");
            assertThat(budget.live()).isZero();
        }
    }

    @Test
    void aFailedWriteLeavesTheOldFileAndNoOther() throws IOException {
        Path file = Files.writeString(folder.resolve("x.npy"), "old");
        Tensor scattered = Tensor.zeros(DType.FLOAT64, 4096).flip();
        try (Budget budget = Budget.root().child("small", 4096);
                Scope scope = Scope.open(budget)) {
            assertThatThrownBy(() -> Npy.write(file, scattered)).isInstanceOf(BudgetExceededException.class);
        }
        assertThatThrownBy(() -> Npy.write(file, Tensor.zeros(DType.BFLOAT16))).hasMessageContaining("bfloat16");
        assertThatThrownBy(() -> Npy.write(folder.resolve("no/x.npy"), scattered))
                .hasMessageContainingAll("no/x.npy", "folder does not exist");
        assertThatThrownBy(() -> Npy.write(folder, scattered)).hasMessageContaining("it is a folder");
        assertThat(file).hasContent("old");
        assertThat(folder.toFile().list()).containsExactly("x.npy");
    }

    @Test
    void replacingKeepsLinksAndPermissions() throws IOException {
        Path file = Files.writeString(folder.resolve("x.npy"), "old");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        Path link = Files.createSymbolicLink(folder.resolve("link.npy"), file);
        Npy.write(link, Tensor.full(DType.INT8, 7));
        assertThat(link).isSymbolicLink();
        assertThat(Npy.read(file).item()).isEqualTo(7);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
    }
}
