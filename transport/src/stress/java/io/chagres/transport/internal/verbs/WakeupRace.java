package io.chagres.transport.internal.verbs;

import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;

/** A caller goes to sleep on a lane while a completion arrives. */
@JCStressTest
@State
@Outcome(id = "1", expect = Expect.ACCEPTABLE, desc = "It sees the news, or is woken exactly once.")
public class WakeupRace {
    private final Wakeup wakeup = new Wakeup();
    private final AtomicInteger goesOn = new AtomicInteger();
    private volatile boolean news;

    @Actor
    public void caller() {
        wakeup.clear();
        if (news) {
            goesOn.incrementAndGet();
        } else {
            wakeup.await(goesOn::incrementAndGet);
        }
    }

    @Actor
    public void poller() {
        news = true;
        wakeup.run();
    }

    @Arbiter
    public void count(I_Result result) {
        result.r1 = goesOn.get();
    }
}
