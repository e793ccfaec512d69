package io.chagres.tools.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.chagres.tools.cli.Subcommand;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The TCP connection over which two of our commands agree on what to do. A thread reads ahead, so that a
 * measuring loop sees a message or a lost peer without a system call, and another sends a heartbeat, so that a
 * wait of any length still ends when the link is cut. Any thread may call.
 */
public final class ControlChannel implements AutoCloseable {
    public static final int MAX_BYTES = 16 << 10;

    private static final int MAX_TEXT_CHARS = 2000;
    private static final Duration HEARTBEAT = Duration.ofMillis(500);

    // A frame is its type, a length of 2 bytes, and the body.
    private static final int MESSAGE = 1;
    private static final int ALIVE = 2;
    private static final int FAILURE = 3;

    private final Socket socket;
    private final Duration timeout;
    private final BlockingQueue<ByteBuffer> inbox = new ArrayBlockingQueue<>(16);
    private final Thread heartbeat;
    private volatile @Nullable String lost;

    private ControlChannel(Socket socket, Duration timeout) {
        this.socket = socket;
        this.timeout = timeout;
        heartbeat = Thread.ofPlatform().daemon().name("chagres-heartbeat").unstarted(this::beat);
    }

    /** Takes over a socket, and checks that the same command, in the same protocol, is at its other end. */
    public static ControlChannel open(Socket socket, String command, Duration timeout) throws IOException {
        ControlChannel control = new ControlChannel(socket, timeout);
        try {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(Sockets.millis(timeout));
            Thread.ofPlatform().daemon().name("chagres-control").start(control::readAhead);
            String ours = "chagres " + command + " (protocol 1)";
            control.send(out -> putText(out, ours));
            control.heartbeat.start();
            String theirs = text(control.receiveWithin(timeout.toNanos()));
            if (!theirs.equals(ours)) {
                throw new IOException("the peer runs " + theirs + ", and this is " + ours);
            }
            return control;
        } catch (IOException | RuntimeException e) {
            control.close();
            throw e;
        }
    }

    public InetAddress localAddress() {
        return socket.getLocalAddress();
    }

    public InetAddress peerAddress() {
        return socket.getInetAddress();
    }

    /** How long the peer may stay silent. */
    public Duration timeout() {
        return timeout;
    }

    public void send(Consumer<ByteBuffer> body) throws IOException {
        try {
            write(MESSAGE, body);
        } catch (IOException e) {
            checkAlive(); // The peer may have said why.
            throw new IOException(peer() + " has gone: " + e.getMessage(), e);
        }
    }

    /** Tells the peer why this side gives up, if it can still be told. */
    public void fail(Exception cause) {
        try {
            write(FAILURE, out -> putText(out, Subcommand.describe(cause)));
        } catch (IOException e) {
            cause.addSuppressed(e);
        }
    }

    private synchronized void write(int type, Consumer<ByteBuffer> body) throws IOException {
        ByteBuffer frame = ByteBuffer.allocate(type == ALIVE ? 3 : MAX_BYTES).position(3);
        body.accept(frame);
        frame.put(0, (byte) type).putChar(1, (char) (frame.position() - 3));
        socket.getOutputStream().write(frame.array(), 0, frame.position());
    }

    public boolean hasMessage() {
        return !inbox.isEmpty();
    }

    /** Waits for as long as the peer lives. */
    public ByteBuffer receive() throws IOException {
        return receiveWithin(Long.MAX_VALUE);
    }

    private ByteBuffer receiveWithin(long nanos) throws IOException {
        long start = System.nanoTime();
        try {
            do {
                ByteBuffer message = inbox.poll(100, TimeUnit.MILLISECONDS);
                if (message != null) {
                    return message;
                }
                if (lost != null && inbox.isEmpty()) {
                    checkAlive();
                }
            } while (System.nanoTime() - start < nanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for " + peer());
        }
        throw new IOException(silence());
    }

    public void checkAlive() throws IOException {
        String why = lost;
        if (why != null) {
            throw new IOException(why);
        }
    }

    private void readAhead() {
        try {
            DataInputStream in = new DataInputStream(socket.getInputStream());
            while (lost == null) {
                int type = in.readUnsignedByte();
                int length = in.readUnsignedShort();
                if (type < MESSAGE || type > FAILURE || length > MAX_BYTES) {
                    lost = notOurProtocol();
                    return;
                }
                ByteBuffer body = ByteBuffer.allocate(length);
                in.readFully(body.array());
                if (type == FAILURE) {
                    lost = peer() + " failed: " + text(body);
                } else if (type == MESSAGE && !inbox.offer(body)) {
                    lost = notOurProtocol();
                }
            }
        } catch (SocketTimeoutException e) {
            lost = silence();
        } catch (BufferUnderflowException e) {
            lost = notOurProtocol();
        } catch (IOException e) {
            lost = peer() + " closed the connection";
        } catch (RuntimeException | Error e) {
            lost = "cannot read from " + peer() + ": " + e;
        }
    }

    private void beat() {
        try {
            while (lost == null) {
                Thread.sleep(HEARTBEAT);
                write(ALIVE, _ -> {});
            }
        } catch (IOException | InterruptedException _) {
            // The connection is over, which the reader reports.
        } catch (RuntimeException | Error e) {
            lost = "cannot send a heartbeat to " + peer() + ": " + e;
        }
    }

    private String notOurProtocol() {
        return peer()
                + " is not a chagres command. The C perftest has a handshake of its own; run chagres on both sides.";
    }

    private String silence() {
        return peer() + " said nothing for " + timeout.toSeconds() + " s. Check the link, and that it runs chagres.";
    }

    private String peer() {
        return "the peer at " + socket.getInetAddress().getHostAddress();
    }

    public static void putText(ByteBuffer out, String text) {
        byte[] bytes =
                text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS)).getBytes(UTF_8);
        out.putChar((char) bytes.length).put(bytes);
    }

    /** Leaves out what would command a terminal. */
    public static String text(ByteBuffer in) {
        return new String(bytes(in, in.getChar()), UTF_8).replaceAll("[\\p{Cc}&&[^\\n]]", "?");
    }

    public static byte[] bytes(ByteBuffer in, int count) {
        byte[] bytes = new byte[count];
        in.get(bytes);
        return bytes;
    }

    @Override
    public void close() throws IOException {
        heartbeat.interrupt();
        socket.close();
    }
}
