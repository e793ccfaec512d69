package io.chagres.tools.interop;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.chagres.tools.cli.Subcommand;
import io.chagres.verbs.Gid;
import io.chagres.verbs.QueuePairAddress;
import java.io.IOException;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How {@code ibv_rc_pingpong} writes an address: LID, queue pair, sequence number and GID in hex, and a NUL. */
final class PingpongRecord {
    static final int BYTES = 52;

    private static final Pattern FORM =
            Pattern.compile("(\\p{XDigit}{4}):(\\p{XDigit}{6}):(\\p{XDigit}{6}):(\\p{XDigit}{16})(\\p{XDigit}{16})\0");

    private PingpongRecord() {}

    static byte[] write(QueuePairAddress address, Gid gid) {
        return Subcommand.format(
                        "%04x:%06x:%06x:%016x%016x\0",
                        address.lid(), address.number(), address.firstSequence(), gid.high(), gid.low())
                .getBytes(US_ASCII);
    }

    /** The record has no MTU: both sides must be given the same. */
    static QueuePairAddress read(byte[] bytes, int mtu) throws IOException {
        Matcher fields = FORM.matcher(new String(bytes, US_ASCII));
        if (!fields.matches()) {
            throw new IOException(
                    "the peer sent " + bytes.length + " bytes that are no address; is it an ibv_rc_pingpong?");
        }
        Gid gid =
                new Gid(HexFormat.fromHexDigitsToLong(fields.group(4)), HexFormat.fromHexDigitsToLong(fields.group(5)));
        return new QueuePairAddress(
                HexFormat.fromHexDigits(fields.group(2)),
                HexFormat.fromHexDigits(fields.group(3)),
                HexFormat.fromHexDigits(fields.group(1)),
                gid,
                mtu,
                1);
    }

    static String describe(QueuePairAddress address) {
        return Subcommand.format(
                "LID 0x%04x, QPN 0x%06x, PSN 0x%06x, GID %s",
                address.lid(), address.number(), address.firstSequence(), address.gid());
    }
}
