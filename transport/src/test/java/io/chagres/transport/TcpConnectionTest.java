package io.chagres.transport;

import java.time.Duration;

final class TcpConnectionTest extends ConnectionContract {
    @Override
    Kind kind() {
        return Kind.TCP;
    }

    @Override
    Duration shortTimeout() {
        return Duration.ofSeconds(2);
    }
}
