package io.chagres.transport;

import io.chagres.transport.internal.link.Device;
import io.chagres.transport.internal.link.Lane;
import io.chagres.transport.internal.link.Link;
import java.io.EOFException;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/** A link whose peer is two arrays of bytes, which arrive in pieces of random sizes and then end. */
final class ScriptedLink implements Link {
    final Script messages;
    final Script control;

    ScriptedLink(byte[] messages, byte[] control, long seed) {
        this.messages = new Script(messages, seed);
        this.control = new Script(control, seed);
    }

    static final class Script implements Lane {
        private final MemorySegment bytes;
        private final SplittableRandom random;
        private long position;

        /** Whether the peer takes nothing that is written. */
        boolean deaf;

        /** Whether the peer falls silent after its bytes, and does not close. */
        boolean frozen;

        private Script(byte[] bytes, long seed) {
            this.bytes = MemorySegment.ofArray(bytes);
            this.random = new SplittableRandom(seed);
        }

        @Override
        public long read(MemorySegment destination, long offset, long length) throws EOFException {
            if (position == bytes.byteSize() && !frozen) {
                throw new EOFException();
            }
            long count = Math.min(Math.min(length, bytes.byteSize() - position), 1 + random.nextInt(64));
            MemorySegment.copy(bytes, position, destination, offset, count);
            position += count;
            return count;
        }

        @Override
        public long write(MemorySegment source, long offset, long length) {
            return deaf ? 0 : source.asSlice(offset, length).byteSize();
        }

        @Override
        public boolean flush() {
            return !deaf;
        }

        @Override
        public void whenReadable(Runnable action) {}

        @Override
        public void whenWritable(Runnable action) {}
    }

    @Override
    public Lane messages() {
        return messages;
    }

    @Override
    public Lane control() {
        return control;
    }

    @Override
    public Device device() {
        return null;
    }

    @Override
    public void abort() {}

    @Override
    public void free() {}
}
