package io.chagres.transport.internal.handshake;

import io.chagres.transport.internal.link.Link;
import io.chagres.transport.internal.link.LinkKind;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Settles a connection's kind. Each side lists its kinds, with a reason beside each that it cannot or
 * may not use; then both try the kinds that remain, best first. A kind that one side does not know is
 * simply not on its list, so adding one needs no new version.
 */
public final class Negotiation {
    /** A link that works, and the tags by which the two sides mark their regions. */
    public record Outcome(LinkKind kind, String reason, Link link, long localTag, long peerTag) {}

    /** The code of the kind that a side asked for by name, or 0, and each kind's problem, or "". */
    private record Offer(int named, Map<Integer, String> problems) {}

    private final List<Provider> providers;
    private final @Nullable LinkKind named;

    /** Takes providers in the order of preference; with a named kind, only that one's. */
    public Negotiation(List<Provider> providers, @Nullable LinkKind named) {
        this.providers = providers;
        this.named = named;
    }

    /** Runs {@code authenticated} as soon as the peer has proved itself. */
    public Outcome run(Handshake handshake, Runnable authenticated) throws IOException {
        try {
            Offer theirs = read(handshake.exchange(offer()));
            authenticated.run();
            return choose(handshake, theirs);
        } catch (BufferUnderflowException e) {
            throw new ProtocolException("it sent a record that is too short");
        }
    }

    private ByteBuffer offer() {
        ByteBuffer record = Handshake.allocate(Handshake.MAX_RECORD);
        record.put((byte) (named == null ? 0 : named.code)).put((byte) providers.size());
        for (Provider provider : providers) {
            String problem = provider.problem();
            Steps.putText(record.put((byte) provider.kind().code), problem == null ? "" : problem);
        }
        return record;
    }

    private static Offer read(ByteBuffer record) throws ProtocolException {
        int named = Byte.toUnsignedInt(record.get());
        Map<Integer, String> problems = new HashMap<>();
        for (int count = Byte.toUnsignedInt(record.get()); count > 0; count--) {
            problems.put(Byte.toUnsignedInt(record.get()), Steps.getText(record));
        }
        return new Offer(named, problems);
    }

    private Outcome choose(Handshake handshake, Offer theirs) throws IOException {
        List<String> passedOver = new ArrayList<>();
        boolean tcpFailed = false;
        for (Provider provider : providers) {
            LinkKind kind = provider.kind();
            String obstacle = obstacle(provider, theirs);
            if (obstacle == null) {
                try {
                    Link link = provider.open(new Steps(handshake));
                    long localTag = handshake.regionTag(handshake.client);
                    long peerTag = handshake.regionTag(!handshake.client);
                    return new Outcome(kind, reason(kind, theirs, passedOver), link, localTag, peerTag);
                } catch (Steps.Failed e) {
                    obstacle = e.why;
                    tcpFailed = kind == LinkKind.TCP;
                }
            }
            passedOver.add("no " + kind + ": " + obstacle);
        }
        String why = String.join("; ", passedOver);
        // TCP that was tried and failed lacked memory, which asking for another kind would not cure.
        throw tcpFailed ? new IOException(why) : new Rejection.NoKind(why);
    }

    private static @Nullable String obstacle(Provider provider, Offer theirs) {
        String ourProblem = provider.problem();
        if (ourProblem != null) {
            return Steps.here(ourProblem);
        }
        String theirProblem = theirs.problems().get(provider.kind().code);
        if (theirProblem == null) {
            return theirs.named() == 0 ? "the peer does not know it" : "the peer asked for " + name(theirs.named());
        }
        return theirProblem.isEmpty() ? null : Steps.there(theirProblem);
    }

    private static String name(int code) {
        for (LinkKind kind : LinkKind.values()) {
            if (kind.code == code) {
                return kind.toString();
            }
        }
        return "a kind that this release does not know";
    }

    private String reason(LinkKind kind, Offer theirs, List<String> passedOver) {
        if (named != null) {
            return kind + " was asked for";
        }
        if (theirs.named() != 0) {
            return "the peer asked for " + kind;
        }
        return passedOver.isEmpty() ? kind + " works on both sides" : String.join("; ", passedOver);
    }
}
