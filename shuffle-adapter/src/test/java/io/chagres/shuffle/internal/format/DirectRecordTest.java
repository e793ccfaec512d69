package io.chagres.shuffle.internal.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.chagres.shuffle.internal.Payloads;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import scala.Tuple2;

class DirectRecordTest {
    /** For each type, values in their natural order. */
    private static final List<List<Object>> ORDERED = List.of(
            List.of(Long.MIN_VALUE, -1L, 0L, 255L, 256L, Long.MAX_VALUE),
            List.of(Integer.MIN_VALUE, -1, 0, 256, Integer.MAX_VALUE),
            List.of(Short.MIN_VALUE, (short) -1, (short) 0, Short.MAX_VALUE),
            List.of(Byte.MIN_VALUE, (byte) -1, (byte) 0, Byte.MAX_VALUE),
            List.of('\0', 'a', '\u8000', '\uffff'),
            List.of(false, true),
            List.of(Double.NEGATIVE_INFINITY, -1.5, -0.0, 0.0, Double.MIN_VALUE, Double.POSITIVE_INFINITY, Double.NaN),
            List.of(Float.NEGATIVE_INFINITY, -1.5f, -0.0f, 0.0f, Float.MIN_VALUE, Float.NaN),
            List.of(
                    "",
                    "\0",
                    "a",
                    "a\0",
                    "\u007f",
                    "é",
                    "\u07ff",
                    "\u0800",
                    "\ud83d",
                    "\ud83d\ude00",
                    "\udc00",
                    "\uffff"),
            List.of(new byte[0], new byte[254], new byte[255], new byte[65_535], new byte[65_536], new byte[] {-1}));

    @Test
    void everyPairOfFieldsComesBack() throws IOException {
        List<Object> fields = new ArrayList<>();
        ORDERED.forEach(fields::addAll);
        fields.add(null);
        List<Tuple2<Object, Object>> records = new ArrayList<>();
        fields.forEach(key -> fields.forEach(value -> records.add(new Tuple2<>(key, value))));
        records.add(new Tuple2<>(null, new byte[DirectRecord.MAX_SIZE - 12]));

        RecordInput in = Payloads.input(records, new Random(1));
        for (Tuple2<Object, Object> expected : records) {
            Tuple2<Object, Object> actual = DirectRecord.read(in);
            assertThat(new Object[] {actual._1(), actual._2()}).isEqualTo(new Object[] {expected._1(), expected._2()});
        }
        assertThat(in.hasMore()).isFalse();
    }

    @Test
    void bytesCompareAsValuesDo() {
        for (List<Object> values : ORDERED) {
            assertThat(values.stream().map(DirectRecordTest::bytes).toList())
                    .isSortedAccordingTo(Arrays::compareUnsigned);
        }
    }

    private static byte[] bytes(Object field) {
        int description = Field.describe(field);
        byte[] bytes = new byte[Field.length(description)];
        Field.write(field, description, bytes, 0);
        return bytes;
    }

    @Test
    void otherTypesAndLargeRecordsAreLeftToTheSerializer() {
        DirectRecord codec = new DirectRecord();
        assertThat(codec.measure(1, List.of())).isEqualTo(-1);
        assertThat(codec.measure(new int[1], 1)).isEqualTo(-1);
        assertThat(codec.measure(null, new byte[DirectRecord.MAX_SIZE - 11])).isEqualTo(-1);
        assertThat(codec.measure("\uffff".repeat(400_000), null)).isEqualTo(-1);
    }
}
