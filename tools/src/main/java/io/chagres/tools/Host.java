package io.chagres.tools;

import java.io.IOException;
import java.nio.ByteBuffer;

/** The doctor's way to an {@link Agent}. */
interface Host {
    /** Gives the agent's reply. It throws only if the agent cannot be reached. */
    ByteBuffer call(ByteBuffer order) throws IOException;

    static Host over(Control control) {
        return order -> {
            control.send(out -> out.put(order));
            return control.receive();
        };
    }

    /** Gives the result, or throws the agent's error. */
    default ByteBuffer order(byte letter, byte... arguments) throws IOException {
        ByteBuffer reply = call(ByteBuffer.allocate(1 + arguments.length)
                .put(letter)
                .put(arguments)
                .flip());
        if (reply.get() != 0) {
            throw new IOException(Control.text(reply));
        }
        return reply;
    }
}
