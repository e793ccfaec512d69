package io.chagres.tools;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** The way to the JMX server of another process on this host, as JConsole takes it. */
final class LocalJvm {
    private LocalJvm() {}

    @SuppressWarnings("BanJNDI") // An address with a stub is looked up nowhere.
    static JMXConnector connect(long pid) throws IOException {
        requireJvm(pid);
        try {
            VirtualMachine jvm = VirtualMachine.attach(Long.toString(pid));
            try {
                JMXServiceURL agent = new JMXServiceURL(jvm.startLocalManagementAgent());
                if (!agent.getURLPath().startsWith("/stub/")) {
                    throw new IOException("its agent has the unusual address " + agent);
                }
                return JMXConnectorFactory.connect(agent);
            } finally {
                jvm.detach();
            }
        } catch (AttachNotSupportedException | IOException e) {
            throw new IOException(
                    "cannot attach to process " + pid + ": "
                            + Tool.describe(e).lines().findFirst().orElse("")
                            + ". Run this as its user and in its container.",
                    e);
        }
    }

    /** Attaching sends SIGQUIT, which would end most other programs. */
    private static void requireJvm(long pid) throws IOException {
        if (ProcessHandle.of(pid).isEmpty()) {
            throw new IOException("there is no process " + pid);
        }
        if (!Files.isDirectory(Path.of("/proc/self"))) {
            throw new IOException("only on Linux can a JVM be told from another process; use JConsole");
        }
        try (Stream<String> maps = Files.lines(Path.of("/proc/" + pid + "/maps"), StandardCharsets.ISO_8859_1)) {
            if (maps.noneMatch(line -> line.contains("/libjvm.so"))) {
                throw new IOException("process " + pid + " is not a JVM");
            }
        } catch (AccessDeniedException e) {
            throw new IOException("process " + pid + " is another user's. Run this as that user.", e);
        }
    }
}
