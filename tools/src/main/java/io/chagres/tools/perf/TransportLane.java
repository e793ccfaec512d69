package io.chagres.tools.perf;

import io.chagres.tools.network.Payload;
import io.chagres.transport.Connection;
import io.chagres.transport.RemoteRegion;
import io.chagres.transport.TransportTimeoutException;
import io.chagres.verbs.Opcode;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** A connection of the transport with its buffer and the peer's. Its calls block, so it has no depth. */
record TransportLane(Plan plan, Connection connection, MemorySegment buffer, RemoteRegion remote)
        implements Backend.Path {
    @Override
    public void send(long size) throws IOException {
        connection.send(buffer.asSlice(plan.out(0), size));
    }

    @Override
    public long receive() throws IOException {
        try {
            return connection.receive(buffer.asSlice(plan.in(0), plan.maxSize()), VerbsPath.POLL_INTERVAL);
        } catch (TransportTimeoutException e) {
            if (!connection.isOpen()) {
                throw e;
            }
            return -1;
        }
    }

    @Override
    public void write(long size) throws IOException {
        connection.write(remote, plan.in(0), buffer.asSlice(plan.out(0), size));
    }

    @Override
    public void read(long size) throws IOException {
        connection.read(remote, plan.out(0), buffer.asSlice(plan.in(0), size));
    }

    @Override
    public void increment() {
        throw new IllegalStateException("--transport " + plan.transport() + " has no atomics");
    }

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // A WRITE wakes nobody, so there is nothing to park on.
    public void idle() {
        Thread.yield(); // The endpoint's thread may need this core to deliver the bytes.
    }

    /** Moves a round's messages and gives their number. An empty SEND marks the end. */
    long drive(Round round, long start) throws IOException {
        long size = round.size();
        long count = 0;
        do {
            move(size, count);
            count++;
        } while (count < round.iterations() && !round.isLate(start));
        if (plan.test().opcode == Opcode.SEND) {
            send(0);
        }
        return count;
    }

    private void move(long size, long number) throws IOException {
        Opcode opcode = plan.test().opcode;
        if (opcode == Opcode.READ) {
            read(size);
            if (plan.check()) {
                Payload.check(buffer, plan.in(0), size, 0);
            }
            return;
        }
        if (plan.check()) {
            Payload.fill(buffer, plan.out(0), size, number);
        }
        if (opcode == Opcode.SEND) {
            send(size);
        } else {
            write(size);
        }
        if (plan.readsBack()) {
            connection.read(remote, plan.in(0), buffer.asSlice(plan.echo(0), size));
            Payload.check(buffer, plan.echo(0), size, number);
        }
    }

    /** Receives a round's SENDs and gives their number. */
    long drain(Round round) throws IOException {
        MemorySegment in = buffer.asSlice(plan.in(0), plan.maxSize());
        for (long count = 0; ; count++) {
            long length = connection.receive(in);
            if (length == 0) {
                return count;
            }
            Payload.checkLength(length, round.size());
            if (plan.check()) {
                Payload.check(in, 0, length, count);
            }
        }
    }
}
