package io.chagres.testing;

import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The guest's side of {@link Lab#runTaggedTests}. A skip is a failure: the guest has all that a test needs. */
final class LabTestRunner implements TestExecutionListener {
    static final String ALL_PASSED = "lab: all tests passed: ";

    private int passed;
    private int failed;
    private long started;

    /** Takes the folder of test classes and a pattern for the names of the tests to run. */
    public static void main(String[] arguments) {
        Pattern only = Pattern.compile(arguments[1]);
        PostDiscoveryFilter byName = test -> FilterResult.includedIf(
                only.matcher(test.getSource().map(LabTestRunner::name).orElse(""))
                        .find());
        LabTestRunner runner = new LabTestRunner();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClasspathRoots(Set.of(Path.of(arguments[0]))))
                                .filters(TagFilter.includeTags(Lab.TAG), byName)
                                .build(),
                        runner);
        boolean good = runner.passed > 0 && runner.failed == 0;
        System.out.println(
                good ? ALL_PASSED + runner.passed : "lab: " + runner.passed + " passed, " + runner.failed + " failed");
        System.exit(good ? 0 : 1);
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (test.isTest()) {
            // Printed first, so that a hang or a crash shows whose it is.
            System.out.print(name(test) + " ... ");
            System.out.flush();
            started = System.nanoTime();
        }
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        failed++;
        System.out.println(name(test) + " SKIPPED: " + reason);
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() != TestExecutionResult.Status.SUCCESSFUL) {
            failed++;
            System.out.println("FAILED " + name(test));
            result.getThrowable().ifPresent(cause -> cause.printStackTrace(System.out));
        } else if (test.isTest()) {
            passed++;
            System.out.println("ok, " + (System.nanoTime() - started) / 1_000_000 + " ms");
        }
    }

    private static String name(TestIdentifier test) {
        String name = test.getSource().map(LabTestRunner::name).orElse("");
        return name.isEmpty() ? test.getDisplayName() : name;
    }

    private static String name(TestSource source) {
        return source instanceof MethodSource method
                ? method.getJavaClass().getSimpleName() + "." + method.getMethodName()
                : "";
    }
}
