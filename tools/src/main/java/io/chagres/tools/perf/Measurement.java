package io.chagres.tools.perf;

import io.chagres.tools.network.ControlChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * What one side did in a round.
 *
 * @param rate messages a second
 * @param peakRate the same, over the best stretch
 */
record Measurement(long messages, double rate, double peakRate, Latency latency) {
    static final Measurement NONE = new Measurement(0, 0, 0, Latency.NONE);

    /** In microseconds. */
    record Latency(double min, double max, double median, double mean, double deviation, double p99, double p999) {
        static final Latency NONE = new Latency(0, 0, 0, 0, 0, 0, 0);

        /** Sorts the samples. {@code scale} turns one into microseconds. */
        static Latency of(long[] samples, double scale) {
            Arrays.sort(samples);
            double mean = Arrays.stream(samples).average().orElseThrow();
            double variance = Arrays.stream(samples)
                            .mapToDouble(sample -> (sample - mean) * (sample - mean))
                            .sum()
                    / samples.length;
            return new Latency(
                    scale * samples[0],
                    scale * samples[samples.length - 1],
                    scale * rank(samples, 0.5),
                    scale * mean,
                    scale * Math.sqrt(variance),
                    scale * rank(samples, 0.99),
                    scale * rank(samples, 0.999));
        }

        private static double rank(long[] sorted, double share) {
            return (double) sorted[(int) Math.ceil(share * sorted.length) - 1];
        }
    }

    static Measurement ofBandwidth(long messages, long nanos, double peakRate) {
        double rate = messages * 1e9 / Math.max(1, nanos);
        return new Measurement(messages, rate, Math.max(rate, peakRate), Latency.NONE);
    }

    /** Both directions together. Only one side ever has latencies. */
    Measurement plus(Measurement other) {
        return new Measurement(
                messages + other.messages,
                rate + other.rate,
                peakRate + other.peakRate,
                latency.equals(Latency.NONE) ? other.latency : latency);
    }

    void sendTo(ControlChannel control) throws IOException {
        control.send(out -> {
            out.putLong(messages).putDouble(rate).putDouble(peakRate);
            out.putDouble(latency.min)
                    .putDouble(latency.max)
                    .putDouble(latency.median)
                    .putDouble(latency.mean);
            out.putDouble(latency.deviation).putDouble(latency.p99).putDouble(latency.p999);
        });
    }

    static Measurement receiveFrom(ControlChannel control) throws IOException {
        ByteBuffer in = control.receive();
        return new Measurement(
                in.getLong(),
                in.getDouble(),
                in.getDouble(),
                new Latency(
                        in.getDouble(),
                        in.getDouble(),
                        in.getDouble(),
                        in.getDouble(),
                        in.getDouble(),
                        in.getDouble(),
                        in.getDouble()));
    }
}
