package io.chagres.sql.internal.group;

import io.chagres.shuffle.internal.format.Payload;
import io.chagres.shuffle.internal.sort.SortedPages;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/** The bytes of pages, from each one's position to its limit. */
final class PagesInOrder implements Payload {
    private final Deque<ByteBuffer> pages;
    private final Consumer<ByteBuffer> afterPage;

    PagesInOrder(List<ByteBuffer> pages, Consumer<ByteBuffer> afterPage) {
        this.pages = new ArrayDeque<>(pages);
        this.afterPage = afterPage;
    }

    @Override
    public int nextLength() {
        return pages.isEmpty() ? -1 : Math.min(pages.getFirst().remaining(), SortedPages.PIECE_BYTES);
    }

    @Override
    public int read(byte[] into, int offset) {
        int length = nextLength();
        if (!pages.getFirst().get(into, offset, length).hasRemaining()) {
            afterPage.accept(pages.removeFirst());
        }
        return length;
    }
}
