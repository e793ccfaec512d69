package io.chagres.tools;

import io.chagres.tools.cli.ExitCodes;
import io.chagres.tools.cli.Subcommand;
import io.chagres.tools.doctor.DevicesCommand;
import io.chagres.tools.doctor.DoctorCommand;
import io.chagres.tools.flamegraph.FlameGraphCommand;
import io.chagres.tools.interop.PingpongCommand;
import io.chagres.tools.interop.RpingCommand;
import io.chagres.tools.jvm.MemoryCommand;
import io.chagres.tools.perf.PerfCommand;
import io.chagres.tools.perf.PerfKind;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;

/** The entry point. */
@CommandLine.Command(
        name = "chagres",
        mixinStandardHelpOptions = true,
        description =
                "Tells whether RDMA works, here and between hosts, and how fast; and where a JVM's memory and time go.",
        footer = {
            "%nExamples:",
            "  chagres doctor                 check this host",
            "  chagres doctor --listen        on one host, then",
            "  chagres doctor node1           on another",
            "  chagres write-bw               on one host, then",
            "  chagres write-bw node1         on another",
            "  chagres memory 4711            the native memory of that process",
            "  chagres flamegraph app.jfr     a page of flame graphs from that recording",
            "%nExit codes: 0 success, 1 a check or the device failed, 2 wrong usage,",
            "3 no usable RDMA device here, 4 the peer failed or cannot be reached."
        })
public final class Chagres {
    private Chagres() {}

    public static void main(String[] arguments) throws InterruptedException {
        Relaunch.ifNeeded(List.of(arguments)).ifPresent(System::exit);
        Charset charset = Charset.defaultCharset();
        System.exit(
                run(new PrintWriter(System.out, true, charset), new PrintWriter(System.err, true, charset), arguments));
    }

    /** Runs one command line in this JVM and gives its exit code. */
    public static int run(PrintWriter out, PrintWriter err, String... arguments) {
        CommandLine root = new CommandLine(new Chagres());
        String version = Chagres.class.getPackage().getImplementationVersion();
        root.getCommandSpec().version("chagres " + (version == null ? "(not packaged)" : version));
        Map<String, Supplier<CommandLine>> commands = commands();
        if (arguments.length > 0 && commands.containsKey(arguments[0])) {
            commands.keySet().retainAll(List.of(arguments[0])); // Reflecting on the others would slow the start.
        }
        commands.forEach((name, command) -> root.addSubcommand(name, command.get()));
        return root.setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setOverwrittenOptionsAllowed(true)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(Chagres::reportUsage)
                .execute(arguments);
    }

    private static Map<String, Supplier<CommandLine>> commands() {
        Map<String, Supplier<CommandLine>> commands = new LinkedHashMap<>();
        commands.put("devices", () -> new CommandLine(new DevicesCommand()));
        commands.put("doctor", () -> new CommandLine(new DoctorCommand()));
        commands.put("memory", () -> new CommandLine(new MemoryCommand()));
        commands.put("flamegraph", () -> new CommandLine(new FlameGraphCommand()));
        for (PerfKind test : PerfKind.values()) {
            commands.put(test.toString(), () -> PerfCommand.of(test));
        }
        commands.put("rping", () -> new CommandLine(new RpingCommand()));
        commands.put("pingpong", () -> new CommandLine(new PingpongCommand()));
        return commands;
    }

    private static int reportUsage(ParameterException e, String[] arguments) {
        CommandLine command = e.getCommandLine();
        CommandSpec spec = command.getCommandSpec();
        if (arguments.length == 0) {
            command.usage(command.getErr());
            return ExitCodes.USAGE;
        }
        String message = e.getMessage() + ". See '" + spec.qualifiedName() + " --help'.";
        return Subcommand.report(spec, List.of(arguments).contains("--json"), ExitCodes.USAGE, message);
    }
}
