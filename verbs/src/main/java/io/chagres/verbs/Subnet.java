package io.chagres.verbs;

import java.net.InetAddress;

/** A range of IP addresses, held as a prefix of GIDs so that both IP versions compare alike. */
record Subnet(Gid base, int prefixBits) {
    /** Reads {@code 10.0.0.0/8}, {@code fd00::/64} or one address. It never asks DNS. */
    static Subnet parse(String text) {
        String[] parts = text.strip().split("/", -1);
        try {
            Gid base = Gid.of(InetAddress.ofLiteral(parts[0]));
            int width = base.isIpv4() ? 32 : 128;
            int bits = parts.length == 1 ? width : Integer.parseInt(parts[1]);
            if (parts.length <= 2 && bits >= 0 && bits <= width) {
                return new Subnet(base, 128 - width + bits);
            }
        } catch (IllegalArgumentException e) {
            throw notASubnet(text);
        }
        throw notASubnet(text);
    }

    private static IllegalArgumentException notASubnet(String text) {
        return new IllegalArgumentException("subnet: '" + text + "' is not a subnet such as 10.0.0.0/8 or fd00::/64");
    }

    boolean contains(Gid gid) {
        int sameBits = gid.high() != base.high()
                ? Long.numberOfLeadingZeros(gid.high() ^ base.high())
                : Long.SIZE + Long.numberOfLeadingZeros(gid.low() ^ base.low());
        return gid.isIpv4() == base.isIpv4() && sameBits >= prefixBits;
    }
}
