package io.chagres.transport.internal.link;

import io.chagres.memory.internal.Log;
import java.io.Closeable;
import java.io.IOException;
import java.lang.System.Logger.Level;

/** Clean-up that must go on whatever happens. */
public final class Resources {
    private Resources() {}

    public static void close(Closeable resource) {
        try {
            resource.close();
        } catch (IOException e) {
            Log.TRANSPORT.log(Level.DEBUG, "could not close " + resource, e);
        }
    }

    /** Waits for a thread that has been told to stop, and keeps any interrupt for later. */
    public static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
