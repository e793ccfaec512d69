package io.chagres.tools.doctor;

import io.chagres.tools.network.ControlChannel;
import java.io.IOException;
import java.nio.ByteBuffer;

/** How the doctor calls an {@link Agent}, in this process or on another host. */
interface AgentClient {
    /** Gives the agent's reply. It throws only if the agent cannot be reached. */
    ByteBuffer call(ByteBuffer request) throws IOException;

    static AgentClient over(ControlChannel control) {
        return request -> {
            control.send(out -> out.put(request));
            return control.receive();
        };
    }

    /** Gives the result, or throws the agent's error. */
    default ByteBuffer request(byte code, byte... arguments) throws IOException {
        ByteBuffer reply = call(ByteBuffer.allocate(1 + arguments.length)
                .put(code)
                .put(arguments)
                .flip());
        if (reply.get() != 0) {
            throw new IOException(ControlChannel.text(reply));
        }
        return reply;
    }
}
