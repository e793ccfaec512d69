package io.chagres.benchmarks;

import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** One subject of {@code bin/bench}. */
public interface Suite {
    /**
     * What a suite is given.
     *
     * @param only matches somewhere in the names of the cases to run
     * @param quick asks for a brief run, which shows that the suite works and measures nothing well
     * @param profile asks for JFR recordings
     */
    record Run(Path checkout, Pattern only, boolean quick, boolean profile, Consumer<Row> rows) {
        public boolean wants(String caseName) {
            return only.matcher(caseName).find();
        }
    }

    /** Measures ours and the peers, and reports each row as soon as it is known. */
    void run(Run run) throws Exception;
}
