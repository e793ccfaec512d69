package io.chagres.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Part of a test that runs on another thread. */
final class Task {
    static final Duration PATIENCE = Duration.ofMinutes(2);

    interface Body {
        void run() throws Exception;
    }

    final Thread thread;
    private final FutureTask<Void> result;

    private Task(Thread.Builder builder, Body body) {
        result = new FutureTask<>(() -> {
            body.run();
            return null;
        });
        thread = builder.start(result);
    }

    static Task platform(Body body) {
        return new Task(Thread.ofPlatform().daemon(), body);
    }

    static Task virtual(Body body) {
        return new Task(Thread.ofVirtual(), body);
    }

    static void eventually(String what, BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(deadline - System.nanoTime())
                    .as("time left until " + what)
                    .isPositive();
            Thread.sleep(2);
        }
    }

    Task parked() throws InterruptedException {
        eventually("the thread parks", () -> result.isDone() || thread.getState() == Thread.State.TIMED_WAITING);
        assertThat(result.isDone()).as("the call returned").isFalse();
        return this;
    }

    void join() throws Exception {
        result.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    Throwable failure() throws Exception {
        try {
            join();
        } catch (ExecutionException e) {
            return e.getCause();
        }
        throw new AssertionError("the call did not fail");
    }
}
