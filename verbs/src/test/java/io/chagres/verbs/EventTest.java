package io.chagres.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.testing.Child;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class EventTest extends OnDevice {
    @Test
    void aNewAddressIsAnEventOfThePort() throws Exception {
        assertThat(device.nextEvent(Duration.ZERO)).isEmpty();
        Background<Optional<AsyncEvent>> waiter = new Background<>(() -> device.nextEvent(PATIENCE)).asleep();
        String change = "ip addr add 10.77.9.1/24 dev lab0 && sleep 0.2 && ip addr del 10.77.9.1/24 dev lab0";
        Child.run(PATIENCE, List.of("sh", "-c", change)).ok();
        assertThat(waiter.get()).contains(new AsyncEvent(AsyncEvent.Type.GID_CHANGE, 1, Optional.empty()));
    }

    @Test
    void closingTheDeviceEndsTheWait() {
        Background<Optional<AsyncEvent>> waiter = new Background<>(() -> device.nextEvent(PATIENCE)).asleep();
        device.close();
        assertThatThrownBy(waiter::get).hasCauseInstanceOf(IllegalStateException.class);
    }
}
