/** The {@code chagres} command. It has no API. */
@SuppressWarnings("requires-automatic") // The converter has no module descriptor.
@org.jspecify.annotations.NullMarked
module io.chagres.tools {
    requires static org.jspecify;
    requires com.fasterxml.jackson.core;
    requires info.picocli;
    requires io.chagres.tensor;
    requires io.chagres.transport;
    requires io.chagres.verbs;
    requires jdk.jfr;
    requires jdk.management;
    requires jfr.converter;

    opens io.chagres.tools to
            info.picocli;
    opens io.chagres.tools.cli to
            info.picocli;
    opens io.chagres.tools.doctor to
            info.picocli;
    opens io.chagres.tools.flamegraph to
            info.picocli;
    opens io.chagres.tools.interop to
            info.picocli;
    opens io.chagres.tools.jvm to
            info.picocli;
    opens io.chagres.tools.network to
            info.picocli;
    opens io.chagres.tools.perf to
            info.picocli;
}
