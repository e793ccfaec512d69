/** The entry point of the {@code chagres} command. Each family of subcommands has a package below this one. */
@org.jspecify.annotations.NullMarked
package io.chagres.tools;
