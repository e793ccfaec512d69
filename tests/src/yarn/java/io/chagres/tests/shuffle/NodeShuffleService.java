package io.chagres.tests.shuffle;

import java.nio.ByteBuffer;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryService;
import org.apache.spark.SecurityManager;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.ExternalShuffleService;
import scala.Option;

/**
 * Runs Spark's shuffle service in a NodeManager. It stands in for Spark's YarnShuffleService, which wraps the same
 * block handler, and whose jar cannot be had through every Maven mirror.
 */
public final class NodeShuffleService extends AuxiliaryService {
    static final String NAME = "spark_shuffle";

    private final SparkConf conf = new SparkConf(false).set("spark.shuffle.service.db.enabled", "false");
    private final ExternalShuffleService service =
            new ExternalShuffleService(conf, new SecurityManager(conf, Option.empty(), null));

    public NodeShuffleService() {
        super(NAME);
    }

    @Override
    protected void serviceStart() {
        service.start();
    }

    @Override
    protected void serviceStop() {
        service.stop();
    }

    @Override
    public void initializeApplication(ApplicationInitializationContext application) {}

    @Override
    public void stopApplication(ApplicationTerminationContext application) {
        service.applicationRemoved(application.getApplicationId().toString());
    }

    @Override
    public ByteBuffer getMetaData() {
        return ByteBuffer.allocate(0);
    }
}
