package io.chagres.shuffle.internal.sort;

import io.chagres.shuffle.internal.format.Bytes;
import io.chagres.shuffle.internal.record.Field;
import io.chagres.shuffle.internal.record.FieldReader;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import org.jspecify.annotations.Nullable;

/** Reads the fields of direct records in pages. For one thread at a time. */
final class DirectPages {
    private final RecordPages records;
    private byte[] keyBytes = new byte[64];
    private int lengthsOr;
    private int lengthsAnd = -1;

    DirectPages(RecordPages records) {
        this.records = records;
    }

    RecordPages pages() {
        return records;
    }

    int count() {
        return records.count();
    }

    /** Lists every record in order of arrival, and returns the length that all keys have as {@link KeyWords}, or -1. */
    int list(LongBuffer pointers) {
        records.forEach(pointer -> {
            ByteBuffer page = records.page(pointer);
            int at = RecordPages.offset(pointer);
            int tag = page.get(at) & 0xFF;
            int length = Field.isInteger(tag) ? Long.BYTES : Field.isTuple(tag) ? -1 : payloadLength(page, at);
            lengthsOr |= length;
            lengthsAnd &= length;
            pointers.put(pointer);
        });
        pointers.rewind();
        return lengthsOr == lengthsAnd ? lengthsOr : -1;
    }

    static int payloadLength(ByteBuffer page, int at) {
        int length = Field.lengthIn(page.get(at));
        if (length >= 0) {
            return length;
        }
        return page.get(at) == Field.SHORT_ASCII ? endOfText(page, at + 1) - at - 1 : varint(page, at + 1);
    }

    static int fieldEnd(ByteBuffer page, int at) {
        int length = Field.lengthIn(page.get(at));
        if (length >= 0) {
            return at + 1 + length;
        }
        if (page.get(at) == Field.SHORT_ASCII) {
            return endOfText(page, at + 1);
        }
        length = varint(page, at + 1);
        return at + 1 + Bytes.varintSize(length) + length;
    }

    private static int endOfText(ByteBuffer page, int start) {
        for (int at = start; ; at += Long.BYTES) {
            long marks = page.getLong(at) & Field.TOP_BITS;
            if (marks != 0) {
                return at + (Long.numberOfLeadingZeros(marks) >> 3) + 1;
            }
        }
    }

    private static int varint(ByteBuffer page, int start) {
        int value = 0;
        for (int at = start, shift = 0; ; at++, shift += 7) {
            byte next = page.get(at);
            value |= (next & 0x7F) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    /** The key as the user's comparator knows it. */
    @Nullable
    Object key(int pointer) {
        ByteBuffer page = records.page(pointer);
        int at = RecordPages.offset(pointer);
        int end = fieldEnd(page, at);
        return page.hasArray()
                ? FieldReader.read(page.array(), page.arrayOffset() + at, page.arrayOffset() + end)
                : FieldReader.read(copyOfKey(page, at, end - at), 0, end - at);
    }

    /** The array is valid until the next call. */
    byte[] copyOfKey(ByteBuffer page, int at, int length) {
        if (length > keyBytes.length - Field.SLACK) {
            keyBytes = new byte[2 * length + Field.SLACK];
        }
        page.get(at, keyBytes, 0, length);
        return keyBytes;
    }

    int size(int pointer) {
        ByteBuffer page = records.page(pointer);
        int at = RecordPages.offset(pointer);
        return fieldEnd(page, fieldEnd(page, at)) - at;
    }
}
