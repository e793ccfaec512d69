package io.chagres.tools.perf;

import io.chagres.tools.network.ControlChannel;
import io.chagres.tools.network.Payload;
import io.chagres.transport.Kind;
import io.chagres.verbs.Opcode;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;

/** Takes both sides through the client's rounds. Each starts when both have prepared their buffers. */
record PerfSession(Plan plan, Backend backend, ControlChannel control, PerfReport report, boolean sleeps) {
    void runClient(List<Round> rounds) throws IOException {
        for (Round round : rounds) {
            prepare(round);
            control.send(round::writeTo);
            control.receive();
            show(round, plan.test().latency ? latency(round).measure() : backend.stream(round, true));
        }
        // Neither side may close its queue pairs while the other still waits for an acknowledgement.
        control.send(_ -> {});
        control.receive();
        report.finish();
    }

    void runServer() throws IOException {
        for (ByteBuffer next = control.receive(); next.hasRemaining(); next = control.receive()) {
            Round round = Round.readFrom(next, plan);
            prepare(round);
            control.send(_ -> {});
            show(round, plan.test().latency ? latency(round).answer() : backend.stream(round, plan.bidirectional()));
        }
        control.send(_ -> {});
        report.finish();
    }

    private LatencyLoop latency(Round round) {
        boolean blocks = plan.transport() != Kind.VERBS && plan.test() == PerfKind.SEND_LAT;
        return new LatencyLoop(plan, round, backend, control, sleeps || blocks);
    }

    private void prepare(Round round) {
        for (MemorySegment buffer : backend.buffers()) {
            for (int slot = 0; slot < plan.slots(); slot++) {
                buffer.asSlice(plan.in(slot), round.size()).fill((byte) 0);
                if (plan.test().opcode == Opcode.READ) {
                    Payload.fill(buffer, plan.out(slot), round.size(), slot);
                }
            }
        }
    }

    private void show(Round round, Measurement result) {
        if (round.shown()) {
            report.add(round, result);
        }
    }
}
