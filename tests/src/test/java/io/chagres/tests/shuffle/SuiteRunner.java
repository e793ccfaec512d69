package io.chagres.tests.shuffle;

import org.apache.spark.SparkConf;
import org.scalatest.Args;
import org.scalatest.Args$;
import org.scalatest.Reporter;
import org.scalatest.Suite;
import org.scalatest.events.SuiteAborted;
import org.scalatest.events.TestFailed;
import org.scalatest.events.TestSucceeded;
import scala.Option;

/** Runs the suites of Spark's that its arguments name, and prints a line for each test. It is Java 17 source. */
public final class SuiteRunner {
    private SuiteRunner() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        for (String name : arguments) {
            Suite suite =
                    Class.forName(name).asSubclass(Suite.class).getConstructor().newInstance();
            // The suites ignore system properties.
            SparkConf conf = (SparkConf) suite.getClass().getMethod("conf").invoke(suite);
            for (String key : new String[] {"spark.shuffle.manager", "spark.chagres.report"}) {
                conf.set(key, System.getProperty(key));
            }
            run(suite);
        }
        System.exit(0);
    }

    private static void run(Suite suite) {
        Reporter reporter = event -> {
            if (event instanceof TestSucceeded passed) {
                System.out.println("\npassed: " + passed.testName());
            } else if (event instanceof TestFailed failed) {
                System.out.println("\nfailed: " + failed.testName() + ": "
                        + failed.message().replace('\n', ' '));
            } else if (event instanceof SuiteAborted aborted) {
                System.out.println("\nfailed: the suite: " + aborted.message());
            }
        };
        Args$ defaults = Args$.MODULE$;
        Args args = new Args(
                reporter,
                defaults.apply$default$2(),
                defaults.apply$default$3(),
                defaults.apply$default$4(),
                defaults.apply$default$5(),
                defaults.apply$default$6(),
                defaults.apply$default$7(),
                defaults.apply$default$8(),
                defaults.apply$default$9(),
                defaults.apply$default$10());
        suite.run(Option.empty(), args).waitUntilCompleted();
    }
}
