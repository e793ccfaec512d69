package io.chagres.tests.shuffle;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/**
 * Starts a ResourceManager and a NodeManager, writes their settings to the folder {@code HADOOP_CONF_DIR}, and runs
 * its arguments as a command. No Chagres class is on its class path.
 */
public final class MiniYarn {
    private MiniYarn() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        YarnConfiguration conf = new YarnConfiguration();
        conf.set("yarn.nodemanager.aux-services", NodeShuffleService.NAME);
        conf.set("yarn.nodemanager.aux-services.spark_shuffle.class", NodeShuffleService.class.getName());
        conf.set("yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage", "100");
        conf.set("yarn.nodemanager.env-whitelist", "JAVA_HOME,PATH,LANG,SPARK_LOCAL_IP,SPARK_LOCAL_HOSTNAME");
        conf.set("yarn.scheduler.capacity.root.queues", "default");
        conf.set("yarn.scheduler.capacity.root.default.capacity", "100");
        conf.set("yarn.scheduler.capacity.maximum-am-resource-percent", "1");
        conf.set("yarn.resourcemanager.nodemanagers.heartbeat-interval-ms", "200");
        MiniYARNCluster cluster = new MiniYARNCluster("yarn", 1, 1, 1);
        int exitCode = 1;
        try {
            cluster.init(conf);
            cluster.start();
            Path site = Path.of(System.getenv("HADOOP_CONF_DIR"), "yarn-site.xml");
            try (OutputStream out = Files.newOutputStream(site)) {
                cluster.getConfig().writeXml(out);
            }
            exitCode =
                    new ProcessBuilder(List.of(arguments)).inheritIO().start().waitFor();
            cluster.stop();
        } catch (RuntimeException | LinkageError e) {
            e.printStackTrace();
        }
        System.exit(exitCode);
    }
}
