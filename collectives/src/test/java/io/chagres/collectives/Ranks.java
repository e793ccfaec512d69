package io.chagres.collectives;

import io.chagres.memory.Budget;
import io.chagres.memory.Scope;
import io.chagres.transport.Kind;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;

/** A group whose ranks are threads, some of them virtual. It fails if a byte is left on the budget. */
final class Ranks {
    static final Duration PATIENCE = Duration.ofMinutes(3);
    static final InetSocketAddress LOOPBACK = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    interface Body {
        void on(Group group) throws Exception;
    }

    interface Part {
        void as(int rank) throws Exception;
    }

    private Ranks() {}

    static Group.Builder builder(Kind kind) {
        return Group.builder().timeout(PATIENCE).transport(endpoint -> endpoint.kind(kind));
    }

    static void run(Kind kind, int size, Body body) throws Exception {
        run(size, _ -> builder(kind), body);
    }

    /** Groups of an even size meet by list, and the others through rank 0. */
    static void run(int size, IntFunction<Group.Builder> settings, Body body) throws Exception {
        Budget budget = Budget.root().child("ranks", Budget.root().limit());
        List<Seat> seats = new ArrayList<>();
        for (int rank = 0; rank < size; rank++) {
            seats.add(settings.apply(rank).budget(budget).listen(LOOPBACK));
        }
        List<InetSocketAddress> addresses = seats.stream().map(Seat::address).toList();
        each(size, rank -> {
            try (Seat seat = seats.get(rank);
                    Group group =
                            size % 2 == 0 ? seat.join(rank, addresses) : seat.join(rank, size, addresses.getFirst());
                    Scope _ = Scope.open(budget)) {
                body.on(group);
            }
        });
        budget.close();
    }

    static void each(int size, Part part) throws Exception {
        List<FutureTask<Void>> tasks = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            int rank = i;
            tasks.add(new FutureTask<>(() -> {
                part.as(rank);
                return null;
            }));
            (rank % 4 == 2 ? Thread.ofVirtual() : Thread.ofPlatform().daemon()).start(tasks.getLast());
        }
        Throwable first = null;
        for (FutureTask<Void> task : tasks) {
            try {
                task.get(2 * PATIENCE.toSeconds(), TimeUnit.SECONDS);
            } catch (ExecutionException e) {
                // The rank that failed first took the others down with it.
                first = first == null || first instanceof IOException ? e.getCause() : first;
            }
        }
        if (first != null) {
            throw new AssertionError("with " + size + " ranks: " + first, first);
        }
    }
}
