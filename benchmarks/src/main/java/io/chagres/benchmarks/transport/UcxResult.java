package io.chagres.benchmarks.transport;

/** The overall latency and bandwidth that {@code ucx_perftest -f -v} prints in its last line. */
public record UcxResult(double microseconds, double mebibytesPerSecond) {
    public static UcxResult parse(String output) {
        String[] columns = output.strip().lines().toList().getLast().split(",", -1);
        return new UcxResult(Double.parseDouble(columns[3]), Double.parseDouble(columns[5]));
    }
}
