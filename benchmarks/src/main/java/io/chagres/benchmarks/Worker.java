package io.chagres.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.util.List;

/**
 * A library in a process of its own. It answers each line with "time", the median microseconds of a call and the sum of the
 * result; or with "time" and the reason why it cannot.
 */
public final class Worker implements AutoCloseable {
    public record Result(double time, double total) {}

    public final String name;

    private final Process process;
    private final Writer requests;
    private final BufferedReader replies;

    public Worker(String name, int threads, List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        for (String variable :
                List.of("CHAGRES_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")) {
            builder.environment().put(variable, String.valueOf(threads));
        }
        this.name = name;
        this.process = builder.start();
        this.requests = process.outputWriter(UTF_8);
        this.replies = process.inputReader(UTF_8);
    }

    public Result measure(String request) throws IOException {
        if (process.isAlive()) {
            requests.write(request + "\n");
            requests.flush();
        }
        String reply = await("time ");
        if (!reply.matches("\\d\\S* \\S+")) {
            throw new IOException(reply);
        }
        String[] numbers =
                reply.replace("nan", "NaN").replace("inf", "Infinity").split(" ", -1);
        return new Result(Double.parseDouble(numbers[0]), Double.parseDouble(numbers[1]));
    }

    /** The rest of the next line that starts so. */
    public String await(String start) throws IOException {
        String last = "";
        for (String line = replies.readLine(); line != null; line = replies.readLine()) {
            if (line.startsWith(start)) {
                return line.substring(start.length());
            }
            last = line.startsWith("\t") || line.isBlank() ? last : line;
        }
        throw new IOException(name + " ended: " + last);
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
