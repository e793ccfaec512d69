/** What the commands that reach a peer share: the choice of a port, the TCP control channel, and test data. */
@org.jspecify.annotations.NullMarked
package io.chagres.tools.network;
