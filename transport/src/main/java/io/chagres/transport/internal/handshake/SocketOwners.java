package io.chagres.transport.internal.handshake;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.File;
import java.io.FileReader;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who owns the two ends of a loopback connection, according to Linux's tables of sockets. Every user of a host can reach
 * loopback, so without a secret this is all that keeps the others out.
 */
final class SocketOwners {
    /** The kernel writes a table in pieces, and may pass over a row while others come and go. */
    private static final int READINGS = 3;

    private static final HexFormat HEX = HexFormat.of().withUpperCase();
    private static final int USER_COLUMN = 7;
    private static final int INODE_COLUMN = 9;

    private @Nullable String ourUser;
    private @Nullable String theirUser;

    private SocketOwners() {}

    /** Does nothing beyond loopback, or on a system without such tables. */
    static void requireSame(SocketChannel socket) throws IOException {
        InetSocketAddress ours = (InetSocketAddress) socket.getLocalAddress();
        InetSocketAddress theirs = (InetSocketAddress) socket.getRemoteAddress();
        if (!ours.getAddress().isLoopbackAddress() && !theirs.getAddress().isLoopbackAddress()) {
            return;
        }
        SocketOwners owners = new SocketOwners();
        for (int reading = 0; reading < READINGS; reading++) {
            for (String table : List.of("tcp6", "tcp")) {
                owners.read(table, ours, theirs);
            }
        }
        if (owners.ourUser == null) {
            return;
        }
        if (owners.theirUser == null) {
            throw new EOFException("it closed the connection during the handshake, or is not on this host");
        }
        if (!owners.theirUser.equals(owners.ourUser)) {
            throw new Rejection.Unauthenticated("it runs as another user (" + owners.theirUser
                    + "), and there is no secret. Give both sides a secret, or call allowUnauthenticated() on both.");
        }
    }

    private boolean areKnown() {
        return ourUser != null && theirUser != null;
    }

    private void read(String table, InetSocketAddress ours, InetSocketAddress theirs) throws IOException {
        File file = new File("/proc/self/net", table);
        if (areKnown() || !file.canRead()) {
            return;
        }
        boolean six = table.equals("tcp6");
        String ourRow = ": " + text(ours, six) + " " + text(theirs, six) + " ";
        String theirRow = ": " + text(theirs, six) + " " + text(ours, six) + " ";
        try (BufferedReader rows = new BufferedReader(new FileReader(file, StandardCharsets.US_ASCII))) {
            for (String row; !areKnown() && (row = rows.readLine()) != null; ) {
                if (row.contains(ourRow)) {
                    ourUser = user(row);
                } else if (row.contains(theirRow)) {
                    theirUser = user(row);
                }
            }
        }
    }

    /** Null for a socket that its process has closed, which shows as root's. */
    private static @Nullable String user(String row) {
        String[] columns = row.strip().split(" +", -1);
        return columns[INODE_COLUMN].equals("0") ? null : columns[USER_COLUMN];
    }

    /** As the tables write it: words of 4 bytes in the host's order, and in that of IPv6, an IPv4 address as a mapped one. */
    private static String text(InetSocketAddress address, boolean six) {
        byte[] host = address.getAddress().getAddress();
        ByteBuffer bytes = ByteBuffer.allocate(six ? 16 : host.length).order(ByteOrder.nativeOrder());
        if (host.length < bytes.capacity()) {
            bytes.position(10).putShort((short) -1);
        }
        bytes.put(host).flip();
        StringBuilder text = new StringBuilder();
        while (bytes.hasRemaining()) {
            text.append(HEX.toHexDigits(bytes.getInt()));
        }
        return text + ":" + HEX.toHexDigits((short) address.getPort());
    }
}
