package io.chagres.tools.flamegraph;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import one.convert.Arguments;
import one.convert.CallStack;
import one.convert.FlameGraph;
import one.convert.Frame;

/** One self-contained HTML page with a flame graph of each kind that has samples. */
final class Page {
    /** The converter writes names into a script as they are, where these characters could end a string or the script. */
    private static final Pattern UNSAFE = Pattern.compile("[/!\\p{Cc}\\p{Zl}\\p{Zp}]");

    private static final String HEAD = """
            <!DOCTYPE html>
            <html lang="en">
            <meta charset="utf-8">
            <title>Flame graphs</title>
            <style>
            body { margin: 0; font: 14px sans-serif }
            nav a { display: inline-block; margin: 10px }
            iframe { display: block; width: 100%; border: 0 }
            </style>
            """;

    private final Map<Graph, FlameGraph> drawn = new EnumMap<>(Graph.class);
    private final Map<Graph, Long> totals = new EnumMap<>(Graph.class);

    void add(Graph graph, List<Profile.Frame> frames, long weight) {
        CallStack stack = new CallStack();
        for (Profile.Frame frame : frames) {
            stack.push(
                    UNSAFE.matcher(shortName(frame)).replaceAll("_"),
                    switch (frame.kind()) {
                        case JAVA -> Frame.TYPE_JIT_COMPILED;
                        case NATIVE -> Frame.TYPE_NATIVE;
                        case LABEL -> Frame.TYPE_CPP;
                    });
        }
        drawn.computeIfAbsent(graph, Page::start).addSample(stack, weight);
        totals.merge(graph, weight, Long::sum);
    }

    /** A method without its package, which would fill most boxes. */
    private static String shortName(Profile.Frame frame) {
        String name = frame.name();
        return frame.kind() == Profile.Kind.LABEL
                ? name
                : name.substring(name.lastIndexOf('.', name.lastIndexOf('.') - 1) + 1);
    }

    private static FlameGraph start(Graph graph) {
        Arguments arguments = new Arguments();
        arguments.title = graph.title;
        arguments.minwidth = 0.01; // In percent. Narrower frames cannot be seen, and would be most of the page.
        return new FlameGraph(arguments);
    }

    boolean isEmpty() {
        return drawn.isEmpty();
    }

    /** In the graph's unit. */
    long total(Graph graph) {
        return totals.getOrDefault(graph, 0L);
    }

    /** The converter makes a whole document of each graph, so each gets a frame. */
    String html() {
        StringBuilder html = new StringBuilder(HEAD).append("<nav>");
        drawn.keySet().forEach(graph -> html.append("<a href=\"#%s\">%s</a>".formatted(graph.id, graph.title)));
        html.append("</nav>\n");
        drawn.forEach((graph, flames) -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            flames.dump(new PrintStream(bytes, true, UTF_8));
            String document = bytes.toString(UTF_8).replace("' samples'", "' " + graph.unit + "'");
            html.append("<iframe id=\"%s\" title=\"%s\" ".formatted(graph.id, graph.title))
                    .append("onload=\"style.height = contentDocument.documentElement.scrollHeight + 'px'\" srcdoc=\"")
                    .append(document.replace("&", "&amp;").replace("\"", "&quot;"))
                    .append("\"></iframe>\n");
        });
        return html.toString();
    }
}
