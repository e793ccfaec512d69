package io.chagres.tools.flamegraph;

import java.io.IOException;
import java.lang.constant.ClassDesc;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.regex.Pattern;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/** The stacks of one recording, each with its weight, for every {@link Graph}. */
final class Profile {
    /** Where a thread with nothing to do sits. Spark has dozens of these, which would hide all other native calls. */
    private static final Pattern IDLE = Pattern.compile("sun\\.nio\\.ch\\.(EPoll\\.wait|KQueue\\.poll|Net\\.accept)"
            + "|.*\\.netty\\.channel\\..*\\.(epollWait|keventWait)\\d*|.*\\.waitForProcessExit0");

    /** A method, or a label such as an allocated class. */
    record Frame(String name, Kind kind) {}

    enum Kind {
        JAVA,
        NATIVE,
        LABEL
    }

    private final Map<Graph, Map<List<Frame>, Long>> graphs = new EnumMap<>(Graph.class);
    private final Map<List<Frame>, Long> cpuTime = new HashMap<>();

    /** The events of one chunk of a file share their stacks. */
    private final Map<RecordedStackTrace, List<Frame>> converted = new WeakHashMap<>();

    private final Set<Long> threadsThatAllocated = new HashSet<>();

    private Profile() {}

    static Profile read(Path file) throws IOException {
        Profile profile = new Profile();
        try (RecordingFile recording = new RecordingFile(file)) {
            while (recording.hasMoreEvents()) {
                profile.add(recording.readEvent());
            }
        } catch (RuntimeException | InternalError e) { // How the JDK's parser reports some kinds of damage.
            throw new IOException(e.toString(), e);
        }
        if (!profile.cpuTime.isEmpty()) { // Unlike execution samples, these also count the time in native code.
            profile.graphs.put(Graph.CPU, profile.cpuTime);
        }
        return profile;
    }

    /** Each stack starts at its thread's first method. */
    Map<List<Frame>, Long> stacks(Graph graph) {
        return graphs.computeIfAbsent(graph, _ -> new HashMap<>());
    }

    private void add(RecordedEvent event) {
        switch (event.getEventType().getName()) {
            case "jdk.CPUTimeSample" -> cpuTime.merge(stack(event), 1L, Long::sum);
            case "jdk.ExecutionSample" -> stacks(Graph.CPU).merge(stack(event), 1L, Long::sum);
            case "jdk.NativeMethodSample" -> {
                List<Frame> stack = stack(event);
                if (!IDLE.matcher(stack.getLast().name()).matches()) {
                    stacks(Graph.NATIVE_CALLS).merge(stack, 1L, Long::sum);
                }
            }
            case "jdk.ObjectAllocationSample" -> {
                // A thread's first sample is charged with all that it allocated before the recording began.
                RecordedThread thread = event.getThread();
                if (thread != null && !threadsThatAllocated.add(thread.getId())) {
                    String type = typeName(event.getClass("objectClass").getName());
                    addAllocation(Graph.HEAP_ALLOCATION, event, type, event.getLong("weight"));
                }
            }
            case "io.chagres.Allocation" -> {
                String origin = event.getString("subject") + ", from the " + event.getString("operation");
                addAllocation(Graph.NATIVE_ALLOCATION, event, origin, event.getLong("bytes"));
            }
            default -> {}
        }
    }

    private void addAllocation(Graph graph, RecordedEvent event, String label, long bytes) {
        List<Frame> stack = new ArrayList<>(stack(event));
        stack.add(new Frame(label, Kind.LABEL));
        stacks(graph).merge(stack, bytes, Long::sum);
    }

    private List<Frame> stack(RecordedEvent event) {
        RecordedStackTrace trace = event.getStackTrace();
        return trace == null || trace.getFrames().isEmpty()
                ? List.of(new Frame("[no stack]", Kind.LABEL))
                : converted.computeIfAbsent(trace, Profile::frames);
    }

    private static List<Frame> frames(RecordedStackTrace trace) {
        List<Frame> frames = new ArrayList<>();
        if (trace.isTruncated()) {
            frames.add(new Frame("[truncated]", Kind.LABEL));
        }
        for (RecordedFrame frame : trace.getFrames().reversed()) {
            RecordedMethod method = frame.getMethod();
            // Method handles and lambdas have hidden frames, whose names differ from one JVM to the next.
            if (method != null && !method.isHidden()) {
                String type = method.getType().getName();
                boolean isNative = "Native".equals(frame.getType()) || type.matches("io\\.chagres\\.ffi\\..*_h");
                frames.add(new Frame(type + "." + method.getName(), isNative ? Kind.NATIVE : Kind.JAVA));
            }
        }
        return frames.isEmpty() ? List.of(new Frame("[no stack]", Kind.LABEL)) : frames;
    }

    /** Such as {@code byte[]} for {@code [B}. */
    private static String typeName(String recorded) {
        if (recorded.startsWith("[")) {
            String element = recorded.substring(1);
            return (element.length() == 1
                            ? ClassDesc.ofDescriptor(element).displayName()
                            : typeName(element.replaceFirst("^L(.*);$", "$1")))
                    + "[]";
        }
        return recorded.replaceFirst("(?<=\\$\\$Lambda).*", "");
    }
}
