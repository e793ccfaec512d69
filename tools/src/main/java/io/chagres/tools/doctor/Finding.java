package io.chagres.tools.doctor;

import io.chagres.tools.cli.Json;
import io.chagres.tools.cli.Subcommand;
import java.util.Map;

/**
 * One thing that the doctor looked at.
 *
 * @param fix empty if nothing needs doing
 */
record Finding(String check, Level level, String detail, String fix) {
    enum Level {
        OK,
        WARN,
        FAIL
    }

    static Finding ok(String check, String detail) {
        return new Finding(check, Level.OK, detail, "");
    }

    static Finding warn(String check, String detail, String fix) {
        return new Finding(check, Level.WARN, detail, fix);
    }

    static Finding fail(String check, String detail, String fix) {
        return new Finding(check, Level.FAIL, detail, fix);
    }

    boolean failed() {
        return level == Level.FAIL;
    }

    String text() {
        String text =
                Subcommand.format("%-4s  %-18s %s", level, check, detail) + (fix.isEmpty() ? "" : "\nFix: " + fix);
        return text.replace("\n", "\n" + " ".repeat(25));
    }

    Map<String, Object> json() {
        return Json.object("check", check, "level", level, "detail", detail, "fix", fix);
    }
}
