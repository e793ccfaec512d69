package io.chagres.examples.terasort;

import java.util.concurrent.Callable;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/** Prints a line for each step, and a dot for each task that Spark finishes during it. */
public final class Progress extends SparkListener {
    private static final int MOST_DOTS = 50;

    private int dotsLeft;
    private int tasksPerDot = 1;
    private int tasks;

    /** Runs a step that will have about {@code expectedTasks} tasks. */
    public <T> T step(String what, int expectedTasks, Callable<T> step) throws Exception {
        synchronized (this) {
            System.out.print("  " + what + " ");
            System.out.flush();
            dotsLeft = Math.min(expectedTasks, MOST_DOTS);
            tasksPerDot = Math.max(1, (expectedTasks + MOST_DOTS - 1) / MOST_DOTS);
        }
        try {
            return step.call();
        } finally {
            synchronized (this) {
                dotsLeft = 0;
                System.out.println();
            }
        }
    }

    @Override
    public synchronized void onTaskEnd(SparkListenerTaskEnd end) {
        if (dotsLeft > 0 && ++tasks % tasksPerDot == 0) {
            dotsLeft--;
            System.out.print('.');
            System.out.flush();
        }
    }
}
