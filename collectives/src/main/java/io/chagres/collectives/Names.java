package io.chagres.collectives;

import java.net.InetSocketAddress;
import java.util.List;
import java.util.StringJoiner;

/** How errors name ranks and addresses. */
final class Names {
    private Names() {}

    /** Ascending ranks as {@code rank 3} or {@code ranks 0-2, 7}. */
    static String ranks(List<Integer> ranks) {
        StringJoiner text = new StringJoiner(", ", ranks.size() == 1 ? "rank " : "ranks ", "");
        int first = 0;
        for (int i = 0; i < ranks.size(); i++) {
            if (i + 1 == ranks.size() || ranks.get(i + 1) != ranks.get(i) + 1) {
                text.add(first == i ? ranks.get(i).toString() : ranks.get(first) + "-" + ranks.get(i));
                first = i + 1;
            }
        }
        return text.toString();
    }

    static String address(InetSocketAddress address) {
        String host = address.getHostString();
        return (host.indexOf(':') < 0 ? host : "[" + host + "]") + ":" + address.getPort();
    }
}
