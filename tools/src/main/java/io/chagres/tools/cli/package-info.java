/** What all subcommands share: output as text or JSON, checks of options, and exit codes. */
@org.jspecify.annotations.NullMarked
package io.chagres.tools.cli;
