package io.chagres.tools;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/** Restarts the JVM with the Vector API, which no manifest can ask for. Only what looks at tensors needs it. */
final class Relaunch {
    private static final String VECTOR = "jdk.incubator.vector";

    private Relaunch() {}

    private static boolean hasVectorApi() {
        return ModuleLayer.boot().findModule(VECTOR).isPresent();
    }

    /** The exit code of the restarted command, or nothing if it is to run here. */
    static OptionalInt ifNeeded(List<String> arguments) throws InterruptedException {
        boolean checksThisHost = arguments.equals(List.of("doctor")) || arguments.equals(List.of("doctor", "--json"));
        if (!checksThisHost
                || hasVectorApi()
                || Chagres.class.getModule().isNamed()
                || ModuleFinder.ofSystem().find(VECTOR).isEmpty()) {
            return OptionalInt.empty();
        }
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("--add-modules=" + VECTOR, "--enable-native-access=ALL-UNNAMED"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Chagres.class.getName()));
        command.addAll(arguments);
        try {
            Process child = new ProcessBuilder(command).inheritIO().start();
            Runtime.getRuntime().addShutdownHook(new Thread(child::destroy));
            return OptionalInt.of(child.waitFor());
        } catch (IOException e) {
            return OptionalInt.empty(); // The doctor then reports that the Vector API is off.
        }
    }
}
