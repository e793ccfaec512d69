package io.chagres.memory.internal.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.memory.internal.Owner;
import io.chagres.memory.internal.limits.Limit;
import io.chagres.memory.internal.monitor.Snapshot.Usage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * A {@link Snapshot} as another process gets it.
 *
 * @param text the table for people, as the JVM that was asked wrote it
 */
public record SnapshotReport(String text, Snapshot snapshot) {
    private interface Item<T> {
        T read() throws IOException;
    }

    static byte[] encode(Snapshot snapshot) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        write(
                out,
                SnapshotText.of(snapshot),
                snapshot.resident(),
                snapshot.heapUsed(),
                snapshot.heapCommitted(),
                snapshot.heapMax());
        out.writeInt(snapshot.limits().size());
        for (Limit limit : snapshot.limits()) {
            write(out, limit.source(), limit.bytes(), limit.used());
        }
        out.writeInt(snapshot.budgets().size());
        for (Usage use : snapshot.budgets()) {
            write(out, use.path(), use.limit(), use.live(), use.peak(), use.pooled(), use.pinned(), use.mapped());
        }
        for (List<Owner> owners : List.of(snapshot.owners(), snapshot.leaks())) {
            out.writeInt(owners.size());
            for (Owner owner : owners) {
                write(out, owner.name(), owner.bytes());
                write(out, owner.openedAt());
            }
        }
        return bytes.toByteArray();
    }

    private static void write(DataOutputStream out, String text, long... numbers) throws IOException {
        byte[] bytes = text.getBytes(UTF_8); // writeUTF stops at 64 KiB.
        out.writeInt(bytes.length);
        out.write(bytes);
        for (long number : numbers) {
            out.writeLong(number);
        }
    }

    static SnapshotReport decode(byte[] bytes) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        Item<Limit> limit = () -> new Limit(text(in), in.readLong(), in.readLong());
        Item<Usage> usage = () -> new Usage(
                text(in), in.readLong(), in.readLong(), in.readLong(), in.readLong(), in.readLong(), in.readLong());
        Item<Owner> owner = () -> new Owner(text(in), in.readLong(), text(in));
        return new SnapshotReport(
                text(in),
                new Snapshot(
                        in.readLong(),
                        in.readLong(),
                        in.readLong(),
                        in.readLong(),
                        list(in, limit),
                        list(in, usage),
                        list(in, owner),
                        list(in, owner)));
    }

    private static String text(DataInputStream in) throws IOException {
        return new String(in.readNBytes(in.readInt()), UTF_8);
    }

    private static <T> List<T> list(DataInputStream in, Item<T> item) throws IOException {
        List<T> items = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            items.add(item.read());
        }
        return items;
    }
}
