package io.chagres.transport;

import java.io.IOException;

/** The {@code verbs} kind's part of an endpoint. */
final class VerbsCarrier implements Carrier {
    private VerbsCarrier() {}

    @SuppressWarnings("UnusedVariable") // The signature is the one that every carrier has.
    static Carrier open(Settings settings, Poller poller) {
        return new VerbsCarrier();
    }

    @Override
    public Kind kind() {
        return Kind.VERBS;
    }

    @Override
    public String problem() {
        return "this build has no verbs kind";
    }

    @Override
    public Link open(Steps steps) throws IOException, Steps.Failed {
        throw steps.fail(problem());
    }
}
