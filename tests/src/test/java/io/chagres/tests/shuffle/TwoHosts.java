package io.chagres.tests.shuffle;

import io.chagres.examples.cluster.LocalCluster;
import io.chagres.examples.cluster.Workspace;
import io.chagres.testing.Child;
import io.chagres.testing.Project;
import io.chagres.tests.support.Clusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.launcher.JavaModuleOptions;

/**
 * A standalone master and two workers with shuffle services, on two hosts made of network and mount
 * namespaces. The hosts have only each other to talk to, and cannot see each other's shuffle files. Each has
 * its own boot id, or the transport would find them to be one host.
 */
final class TwoHosts implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofMinutes(10);
    private static final List<String> ADDRESSES = List.of("10.99.0.1", "10.99.0.2");
    private static final String MASTER = "spark://10.99.0.1:7077";

    private final Workspace workspace;
    private final List<String> daemonFlags =
            new ArrayList<>(List.of("-Dspark.shuffle.service.enabled=true", "-Dspark.decommission.enabled=true"));
    private final List<Child> hosts = new ArrayList<>();

    /** The settings are for the master and the workers. */
    TwoHosts(Map<String, String> conf) throws IOException {
        conf.forEach((key, value) -> daemonFlags.add("-D" + key + "=" + value));
        Project.require(
                Child.run(TIMEOUT, List.of("sh", "-c", "unshare -n -m ip link set lo up"))
                                .exitCode()
                        == 0,
                "two hosts need root and iproute2, for namespaces");
        workspace = Workspace.open();
        Path local = Files.createDirectory(workspace.folder().resolve("local"));
        for (int host = 0; host < 2; host++) {
            String script = "mount -t tmpfs tmpfs \"$0\" && mount -t tmpfs tmpfs /dev/shm"
                    + " && cat /proc/sys/kernel/random/uuid > \"$0/boot\""
                    + " && mount --bind \"$0/boot\" /proc/sys/kernel/random/boot_id && echo ready && exec cat";
            hosts.add(Child.start(List.of("unshare", "-n", "-m", "sh", "-c", script, local.toString())));
            hosts.getLast().awaitLine("ready", TIMEOUT);
        }
        run(
                0,
                "ip link add eth0 type veth peer name eth0 netns "
                        + hosts.get(1).process().pid());
        for (int host = 0; host < 2; host++) {
            run(
                    host,
                    "ip addr add " + ADDRESSES.get(host) + "/24 dev eth0 && ip link set eth0 up && ip link set lo up");
        }
        daemon(0, "master.Master", "--host", ADDRESSES.get(0));
        for (int host = 0; host < 2; host++) {
            daemon(host, "worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", local + "/work", MASTER);
        }
    }

    private void run(int host, String script) {
        ProcessBuilder command = new ProcessBuilder("sh", "-c", script);
        moveTo(host, command);
        Child.run(TIMEOUT, command).ok();
    }

    private void moveTo(int host, ProcessBuilder command) {
        String pid = Long.toString(hosts.get(host).process().pid());
        command.command().addAll(0, List.of("nsenter", "-t", pid, "-n", "-m", "--wd=" + workspace.folder()));
        command.environment().put("SPARK_LOCAL_IP", ADDRESSES.get(host));
        command.environment().put("SPARK_LOCAL_HOSTNAME", ADDRESSES.get(host));
        command.environment()
                .put("SPARK_LOCAL_DIRS", workspace.folder().resolve("local").toString());
    }

    private void daemon(int host, String type, String... arguments) throws IOException {
        Path home = workspace.folder().resolve("spark");
        List<String> command = new ArrayList<>(List.of(Child.JAVA));
        command.addAll(List.of("-cp", home + "/conf:" + home + "/jars/*", "-Djava.io.tmpdir=" + workspace.folder()));
        command.addAll(Clusters.BRIEF_JVM);
        command.addAll(List.of(JavaModuleOptions.defaultModuleOptionArray()));
        command.addAll(daemonFlags);
        command.add("org.apache.spark.deploy." + type);
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new LocalCluster(workspace, Project.root()).inSparkHome(command);
        moveTo(host, builder);
        workspace.start(builder.redirectErrorStream(true)
                .redirectOutput(workspace.folder().resolve(type + host + ".log").toFile()));
    }

    /** The shuffle jar, at a path that both hosts see. */
    Path jar() {
        return workspace.folder().resolve("spark/chagres-shuffle.jar");
    }

    /** Submits a driver on the first host. */
    Map<String, String> submit(
            Class<?> driver, Map<String, String> conf, Consumer<List<String>> editCommand, String... arguments)
            throws IOException, InterruptedException {
        return Clusters.brief(workspace)
                .conf(Map.of("spark.master", MASTER))
                .conf(conf)
                .launching(command -> {
                    editCommand.accept(command.command());
                    moveTo(0, command);
                })
                .submit(TIMEOUT, Clusters.jar(), driver.getName(), List.of(arguments));
    }

    @Override
    public void close() {
        workspace.close();
        hosts.forEach(Child::close);
    }
}
