package io.chagres.shuffle.internal.files;

import io.chagres.spark.internal.SparkOptions;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import scala.Option;

/**
 * The shuffle files of one executor on this host. Finding and reading a map's index costs twice what reading a small
 * block does, so the latest parts of indexes are cached, in up to 6 MiB of heap for all executors. Any thread may call.
 */
public final class MapFiles {
    private static final int MAX_KEPT = 4096;

    private record Key(String folder, int shuffleId, long mapId) {}

    private final IndexShuffleBlockResolver resolver;
    private final Option<String[]> folders;
    private final Map<Key, MapIndex> kept;
    private final int mostKept;

    /** This executor's own. */
    public MapFiles(IndexShuffleBlockResolver resolver, SparkConf conf) {
        // Under the old protocol, a map that runs again keeps its id.
        this(
                resolver,
                Option.empty(),
                new LinkedHashMap<>(),
                SparkOptions.flag(conf, "spark.shuffle.useOldFetchProtocol", false) ? 0 : MAX_KEPT);
    }

    private MapFiles(
            IndexShuffleBlockResolver resolver, Option<String[]> folders, Map<Key, MapIndex> kept, int mostKept) {
        this.resolver = resolver;
        this.folders = folders;
        this.kept = kept;
        this.mostKept = mostKept;
    }

    /** Those of the executor with these local folders. */
    public MapFiles in(List<String> others) {
        return new MapFiles(resolver, Option.apply(others.toArray(String[]::new)), kept, mostKept);
    }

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

    /** Opens the file of blocks that {@link #endOfMap} put together, for a reducer of a stage. */
    public MapFile open(int shuffleId, int stageId, List<Block> blocks) throws IOException {
        long mapId = blocks.get(0).mapId();
        int first = blocks.get(0).partition();
        int last = blocks.get(blocks.size() - 1).partition();
        Key key = new Key(folders.isEmpty() ? "" : folders.get()[0], shuffleId, mapId);
        MapIndex index;
        synchronized (kept) {
            index = kept.get(key);
        }
        if (index == null || !index.covers(first, last)) {
            index = MapIndex.read(
                    resolver.getIndexFile(shuffleId, mapId, folders).toPath(),
                    resolver.getDataFile(shuffleId, mapId, folders).toPath(),
                    first,
                    last);
            keep(key, index);
        }
        return new MapFile(index, stageId);
    }

    private void keep(Key key, MapIndex index) {
        synchronized (kept) {
            if (index.isShort()) {
                kept.remove(key);
                kept.put(key, index);
            }
            if (kept.size() > mostKept) {
                kept.remove(kept.keySet().iterator().next());
            }
        }
    }
}
