package io.chagres.shuffle.internal.report;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The counts and notes of a task, a shuffle or an executor. Any thread may call. */
@SuppressWarnings("EnumOrdinal") // An ordinal only ever travels between two copies of one jar.
public final class Counters {
    private static final Counter[] COUNTERS = Counter.values();
    private static final Topic[] TOPICS = Topic.values();
    private static final int MAX_NOTES_A_TOPIC = 4;
    private static final int LONGEST_NOTE = 1000;

    private record Note(Topic topic, String text) {}

    private final long[] counts = new long[COUNTERS.length];
    private final List<Note> notes = new ArrayList<>();
    private final @Nullable Counters whole;

    public Counters() {
        this(null);
    }

    /** Whatever is counted here is counted in {@code whole} too. */
    Counters(@Nullable Counters whole) {
        this.whole = whole;
    }

    public void add(Counter counter, long amount) {
        synchronized (this) {
            int at = counter.ordinal();
            counts[at] = counter.isPeak ? Math.max(counts[at], amount) : counts[at] + amount;
        }
        if (whole != null) {
            whole.add(counter, amount);
        }
    }

    public synchronized long get(Counter counter) {
        return counts[counter.ordinal()];
    }

    /** Keeps the first few different notes on each topic. */
    public synchronized void note(Topic topic, String text) {
        Note note = new Note(topic, text.length() > LONGEST_NOTE ? text.substring(0, LONGEST_NOTE) : text);
        if (!notes.contains(note) && notes(topic).size() < MAX_NOTES_A_TOPIC) {
            notes.add(note);
        }
    }

    public synchronized List<String> notes(Topic topic) {
        List<String> texts = new ArrayList<>();
        for (Note note : notes) {
            if (note.topic == topic) {
                texts.add(note.text);
            }
        }
        return texts;
    }

    void addAll(Counters other) {
        for (Counter counter : COUNTERS) {
            add(counter, other.get(counter));
        }
        for (Topic topic : TOPICS) {
            other.notes(topic).forEach(text -> note(topic, text));
        }
    }

    public synchronized Map<String, Long> snapshot() {
        Map<String, Long> snapshot = new LinkedHashMap<>();
        for (Counter counter : COUNTERS) {
            snapshot.put(counter.label, get(counter));
        }
        return snapshot;
    }

    synchronized void writeTo(DataOutput out) throws IOException {
        for (long count : counts) {
            out.writeLong(count);
        }
        out.writeByte(notes.size());
        for (Note note : notes) {
            out.writeByte(note.topic.ordinal());
            out.writeUTF(note.text);
        }
    }

    static Counters readFrom(DataInput in) throws IOException {
        Counters read = new Counters();
        for (Counter counter : COUNTERS) {
            read.add(counter, in.readLong());
        }
        for (int left = in.readByte(); left > 0; left--) {
            read.note(TOPICS[in.readByte()], in.readUTF());
        }
        return read;
    }
}
