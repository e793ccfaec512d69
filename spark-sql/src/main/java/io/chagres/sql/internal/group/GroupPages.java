package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.resource.TaskMemory;
import io.chagres.shuffle.internal.sort.RecordPages;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/** Groups in pages, each of which goes back to Spark as soon as it has been read. For one thread at a time. */
final class GroupPages {
    private final RecordPages records;
    private final TaskMemory memory;
    private final Deque<Page> pages = new ArrayDeque<>();
    private int groups;

    private record Page(TaskMemory.Part part, long granted) {}

    GroupPages(GroupFormat format, TaskMemory memory) {
        this.records = new RecordPages(format);
        this.memory = memory;
    }

    RecordPages records() {
        return records;
    }

    /** The records that have not moved. */
    int groups() {
        return groups;
    }

    void addPage(int bytes, long granted) {
        Page page = new Page(memory.newPart(), granted);
        memory.hold(granted);
        pages.add(page);
        records.addPage(page.part.allocate(bytes));
    }

    int append(byte[] bytes, int at, int length, int count) {
        groups += count;
        return records.append(bytes, at, length, count);
    }

    void markMoved(int pointer) {
        ByteBuffer page = records.page(pointer);
        page.putInt(RecordPages.offset(pointer), page.getInt(RecordPages.offset(pointer)) | GroupFormat.MOVED);
        groups--;
    }

    /** The records in order of arrival. The caller drops this object, so that nothing else keeps a page on the heap. */
    Payload drain() {
        Deque<Page> unread = pages;
        TaskMemory owner = memory;
        return new PagesInOrder(records.filledPages(), read -> free(unread.remove(), owner));
    }

    void free() {
        while (!pages.isEmpty()) {
            free(pages.remove(), memory);
        }
    }

    private static void free(Page page, TaskMemory memory) {
        page.part.free();
        memory.giveBack(page.granted);
    }
}
