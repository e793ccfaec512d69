package io.chagres.shuffle.internal;

import io.chagres.shuffle.internal.format.DirectRecord;
import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.format.Frame;
import io.chagres.shuffle.internal.format.FrameReader;
import io.chagres.shuffle.internal.format.RecordInput;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import scala.Tuple2;

/** Shortcuts between records, payloads and frames. */
public final class Payloads {
    private Payloads() {}

    public static byte[] encode(Object key, Object value) {
        DirectRecord codec = new DirectRecord();
        byte[] bytes = new byte[codec.measure(key, value)];
        codec.write(key, value, bytes, 0);
        return bytes;
    }

    /** The records' bytes, arriving in pieces of random length. */
    public static RecordInput input(List<Tuple2<Object, Object>> records, Random random) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        records.forEach(record -> all.writeBytes(encode(record._1(), record._2())));
        ByteArrayInputStream in = new ByteArrayInputStream(all.toByteArray());
        return new RecordInput((into, offset) ->
                in.read(into, offset, 1 + random.nextInt(random.nextBoolean() ? 9 : Frame.MAX_PAYLOAD)));
    }

    /** A block's payload by section. No test repeats an encoding within a block. */
    public static Map<Encoding, byte[]> sections(byte[] block, int partition) throws IOException {
        FrameReader frames = new FrameReader();
        frames.open(new ByteArrayInputStream(block), partition);
        Map<Encoding, byte[]> sections = new LinkedHashMap<>();
        for (Encoding section; (section = frames.nextSection()) != null; ) {
            sections.put(section, new RecordInput(frames).readAllBytes());
        }
        return sections;
    }
}
