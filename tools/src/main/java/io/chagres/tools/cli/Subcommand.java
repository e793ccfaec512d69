package io.chagres.tools.cli;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** What all commands share: results go to standard output as text or as one JSON value, the rest to errors. */
@Command(sortOptions = false, abbreviateSynopsis = true, usageHelpWidth = 100)
public abstract class Subcommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(names = "--json", order = 1000, description = "Prints the result, or the error, as one JSON value.")
    private boolean json;

    @Option(
            names = {"-h", "--help"},
            order = 1001,
            usageHelp = true,
            description = "Shows this help.")
    @SuppressWarnings("unused") // picocli reads it.
    private boolean help;

    /** Gives the exit code. */
    protected abstract int run() throws IOException;

    @Override
    public final Integer call() {
        try {
            return run();
        } catch (IOException | RuntimeException e) {
            return fail(e instanceof BufferUnderflowException ? ExitCodes.PEER : ExitCodes.of(e), describe(e));
        }
    }

    public static String describe(Exception e) {
        String message = e.getMessage();
        return e instanceof BufferUnderflowException
                ? "the peer sent a message that is too short; run the same version on both sides"
                : message == null ? e.toString() : message;
    }

    public static int report(CommandSpec spec, boolean json, int exitCode, String message) {
        if (json) {
            spec.commandLine().getOut().println(Json.of(Json.object("error", message, "exitCode", exitCode)));
        }
        spec.commandLine().getErr().println(spec.qualifiedName() + ": " + message);
        return exitCode;
    }

    public final int fail(int exitCode, String message) {
        return report(spec, json, exitCode, message);
    }

    /** A line of the result, unless JSON was asked for. */
    public final void print(String line) {
        if (!json) {
            spec.commandLine().getOut().println(line);
        }
    }

    /** The whole result, if JSON was asked for. */
    public final void printJson(Object value) {
        if (json) {
            spec.commandLine().getOut().println(Json.of(value));
        }
    }

    public final void progress(String line) {
        spec.commandLine().getErr().println(line);
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
    public static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }

    public static long range(String what, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(what + " " + value + " is not between " + least + " and " + most);
        }
        return value;
    }

    public static Duration seconds(String option, double seconds) {
        if (!(seconds >= 0 && seconds <= 1e7)) {
            throw new IllegalArgumentException(option + " " + seconds + " is not between 0 and 10000000 seconds");
        }
        return Duration.ofNanos((long) (seconds * 1e9));
    }
}
