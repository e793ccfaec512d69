package io.chagres.shuffle.internal.peer;

import io.chagres.shuffle.internal.resource.MapFile;
import java.io.IOException;
import java.util.List;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import scala.Option;

/**
 * The shuffle files of one executor on this host.
 *
 * @param folders its local folders, or none if it is this executor
 */
public record MapFiles(IndexShuffleBlockResolver resolver, Option<String[]> folders) {
    /** The index after the last block that follows {@code first} in the same file. */
    public static int endOfMap(List<Block> blocks, int first) {
        int end = first + 1;
        while (end < blocks.size()
                && blocks.get(end).mapId() == blocks.get(first).mapId()
                && blocks.get(end).partition() > blocks.get(end - 1).partition()) {
            end++;
        }
        return end;
    }

    /** Opens the file of blocks that {@link #endOfMap} put together. */
    public MapFile open(int shuffleId, List<Block> blocks) throws IOException {
        Block first = blocks.getFirst();
        return MapFile.open(
                resolver,
                folders,
                shuffleId,
                first.mapId(),
                first.partition(),
                blocks.getLast().partition());
    }
}
