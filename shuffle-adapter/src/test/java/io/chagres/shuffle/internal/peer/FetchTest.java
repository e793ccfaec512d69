package io.chagres.shuffle.internal.peer;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.chagres.memory.Budget;
import io.chagres.shuffle.internal.files.Block;
import io.chagres.shuffle.internal.files.MapFiles;
import io.chagres.spark.internal.Listeners;
import io.chagres.transport.Connection;
import io.chagres.transport.Endpoint;
import io.chagres.transport.Kind;
import io.chagres.transport.TransportException;
import io.chagres.transport.TransportTimeoutException;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;

/** The client against the server, over a real connection and real files. */
class FetchTest {
    private final Buffers buffers = new Buffers(Budget.root(), 4 << 20);
    private final List<Block> blocks = new ArrayList<>();
    private final List<byte[]> contents = new ArrayList<>();
    private Endpoint endpoint;
    private BlockServer server;
    private int stageId;
    private final CompletableFuture<PeerConnection> introduced = new CompletableFuture<>();
    private final CompletableFuture<Throwable> stopped = new CompletableFuture<>();

    @TempDir
    private Path folder;

    @BeforeEach
    void startServer() throws IOException {
        IndexShuffleBlockResolver resolver = new IndexShuffleBlockResolver(new SparkConf(false)) {
            @Override
            public File getDataFile(int shuffleId, long mapId, Option<String[]> folders) {
                return folder.resolve(mapId + ".data").toFile();
            }

            @Override
            public File getIndexFile(int shuffleId, long mapId, Option<String[]> folders) {
                return folder.resolve(mapId + ".index").toFile();
            }
        };
        endpoint = Endpoint.builder()
                .kind(Kind.TCP)
                .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .open();
        MapFiles files = new MapFiles(resolver, new SparkConf(false));
        server = new BlockServer(endpoint, files, buffers, Duration.ofMinutes(1), (id, connection) -> {
            if (id.equals("7")) {
                introduced.complete(connection);
            }
        });
        server.start(stopped::complete);
    }

    @AfterEach
    void stopServer() {
        endpoint.close();
        buffers.close();
    }

    private void writeMap(long mapId, int... lengths) throws IOException {
        ByteArrayOutputStream data = new ByteArrayOutputStream();
        ByteBuffer index = ByteBuffer.allocate(8 * (lengths.length + 1)).putLong(0);
        for (int partition = 0; partition < lengths.length; partition++) {
            byte[] block = new byte[lengths[partition]];
            new Random(mapId * 31 + partition).nextBytes(block);
            data.writeBytes(block);
            index.putLong(data.size());
            if (block.length > 0) {
                blocks.add(new Block(mapId, (int) mapId, partition, block.length));
                contents.add(block);
            }
        }
        Files.write(folder.resolve(mapId + ".data"), data.toByteArray());
        Files.write(folder.resolve(mapId + ".index"), index.array());
    }

    private PeerConnection connect() throws IOException {
        return server.serve(endpoint.connect(endpoint.address()));
    }

    private void fetch(List<Block> wanted, List<byte[]> whole) throws IOException {
        try (PeerConnection connection = connect()) {
            fetch(connection, wanted, whole);
        }
    }

    /** Keeps three requests in flight, and returns how many of them were the only one. */
    private int fetch(PeerConnection connection, List<Block> wanted, List<byte[]> whole) throws IOException {
        BlockClient client = new BlockClient(0, stageId, wanted, 0);
        ByteArrayOutputStream block = new ByteArrayOutputStream();
        int roundTrips = 0;
        try {
            while (!client.isDone()) {
                while (client.inFlight() < 3 && client.canAsk()) {
                    roundTrips += client.inFlight() == 0 ? 1 : 0;
                    var _ = client.ask(connection, buffers.take());
                }
                Chunk chunk = client.take();
                for (Chunk.Piece piece : chunk.pieces()) {
                    block.writeBytes(chunk.buffer()
                            .asSlice(piece.offset(), piece.length())
                            .toArray(JAVA_BYTE));
                    if (piece.last()) {
                        whole.add(block.toByteArray());
                        block.reset();
                    }
                }
                buffers.give(chunk.buffer());
            }
        } finally {
            client.abandon(buffers::give);
        }
        return roundTrips;
    }

    @Test
    void aFetchWaitsForOneRoundTripHoweverManyChunksItHas() throws IOException {
        writeMap(0, 5 * FetchProtocol.CHUNK, 100_000, 7);
        writeMap(1, IntStream.range(0, 1500).map(i -> 1 + i % 5).toArray());
        List<byte[]> fetched = new ArrayList<>();
        try (PeerConnection connection = connect()) {
            assertThat(fetch(connection, blocks, fetched)).isOne();
        }
        assertThat(fetched).containsExactlyElementsOf(contents);
    }

    @Test
    void tasksShareAConnectionWhateverSizesTheyWereTold() throws Exception {
        Random random = new Random(1);
        for (int map = 0; map < 3; map++) {
            writeMap(
                    map,
                    IntStream.range(0, 400)
                            .map(i -> i % 50 == 0 ? random.nextInt(300_000) : i)
                            .toArray());
        }
        try (PeerConnection connection = connect()) {
            List<FutureTask<List<byte[]>>> tasks = new ArrayList<>();
            for (long told : new long[] {1, 1500, 4000, 1 << 20}) {
                List<Block> guessed = blocks.stream()
                        .map(block -> new Block(block.mapId(), block.mapIndex(), block.partition(), told))
                        .toList();
                tasks.add(new FutureTask<>(() -> {
                    List<byte[]> fetched = new ArrayList<>();
                    fetch(connection, guessed, fetched);
                    return fetched;
                }));
                Thread.startVirtualThread(tasks.getLast());
            }
            for (FutureTask<List<byte[]>> task : tasks) {
                assertThat(task.get(1, TimeUnit.MINUTES)).containsExactlyElementsOf(contents);
            }
        }
    }

    @Test
    void twoExecutorsFetchFromEachOtherAtOnceOverOneConnection() throws Exception {
        writeMap(0, 9 * FetchProtocol.CHUNK, 100_000, 7);
        writeMap(1, IntStream.range(0, 1500).map(i -> 1 + i % 5).toArray());
        try (PeerConnection made = connect()) {
            made.introduce("7");
            PeerConnection accepted = introduced.get(1, TimeUnit.MINUTES);
            List<FutureTask<List<byte[]>>> tasks = new ArrayList<>();
            for (PeerConnection end : List.of(made, accepted, made, accepted)) {
                tasks.add(new FutureTask<>(() -> {
                    List<byte[]> fetched = new ArrayList<>();
                    fetch(end, blocks, fetched);
                    return fetched;
                }));
                Thread.startVirtualThread(tasks.getLast());
            }
            for (FutureTask<List<byte[]>> task : tasks) {
                assertThat(task.get(1, TimeUnit.MINUTES)).containsExactlyElementsOf(contents);
            }
        }
    }

    @Test
    void anIdleConnectionOutlastsTheTimeoutAndAnUnansweredRequestDoesNot() throws Exception {
        writeMap(0, 10);
        Duration timeout = Duration.ofMillis(100);
        try (Endpoint mute = Endpoint.builder()
                        .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                        .open();
                PeerConnection connection = PeerConnection.start(endpoint.connect(mute.address()), server, timeout)) {
            Thread.sleep(timeout.multipliedBy(3));
            assertThat(connection.isOpen()).isTrue();
            long began = System.nanoTime();
            assertThatThrownBy(() -> fetch(connection, blocks, new ArrayList<>()))
                    .isInstanceOf(TransportTimeoutException.class);
            assertThat(System.nanoTime() - began).isGreaterThanOrEqualTo(timeout.toNanos());
            assertThat(connection.isOpen()).isFalse();
            assertThat(buffers.taken()).isZero();
        }
    }

    @Test
    void thousandsOfReadersMayAskAtOnce() throws Exception {
        writeMap(0, 10);
        FetchProtocol.Request request = new FetchProtocol.Request(0, 0, 0, 0, blocks);
        try (PeerConnection connection = connect()) {
            List<CompletableFuture<FetchProtocol.Reply>> replies = new ArrayList<>();
            for (int i = 0; i < 4 * PeerConnection.MOST_WAITING; i++) {
                replies.add(connection.ask(request, MemorySegment.ofArray(new byte[64])));
            }
            for (CompletableFuture<FetchProtocol.Reply> reply : replies) {
                assertThat(reply.get(1, TimeUnit.MINUTES).pieces()).hasSize(1);
            }
        }
    }

    @Test
    void aRequestIsShortEnoughToNeedNoNativeMemory() {
        assertThat(FetchProtocol.LARGEST_REQUEST).isLessThanOrEqualTo(4096);
    }

    @Test
    void aPeerThatAsksWithoutEndAndReadsNothingIsCutOff() throws Exception {
        writeMap(0, FetchProtocol.CHUNK);
        MemorySegment request = new FetchProtocol.Request(0, 0, 0, 0, blocks).encode();
        try (Connection greedy = endpoint.connect(endpoint.address())) {
            assertThatThrownBy(() -> {
                        for (int i = 0; i < 1000 * PeerConnection.MOST_WAITING; i++) {
                            greedy.send(request);
                        }
                    })
                    .isInstanceOf(TransportException.class);
        }
        await(() -> buffers.taken() == 0);
    }

    @Test
    void readersThatStallAndFilesThatHangHoldUpNoOtherPeer() throws Exception {
        writeMap(0, FetchProtocol.CHUNK);
        MemorySegment large = new FetchProtocol.Request(0, 0, 0, 0, blocks).encode();
        // Opening a named pipe waits for a writer, as a read waits for a cold disk.
        Path pipe = folder.resolve("1.index");
        assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                .isZero();
        MemorySegment cold = new FetchProtocol.Request(0, 0, 0, 0, List.of(new Block(1, 1, 0, 1))).encode();
        for (int peer = 0; peer < 2 * (ReplyLimit.PROMPT + 1); peer++) {
            Connection stalled = endpoint.connect(endpoint.address());
            for (int i = 0; i < 40; i++) {
                stalled.send(peer % 2 == 0 ? large : cold);
            }
        }
        try {
            await(() -> buffers.taken() == 2 * (ReplyLimit.PROMPT + 1));
            List<byte[]> fetched = new ArrayList<>();
            fetch(blocks, fetched);
            assertThat(fetched).containsExactlyElementsOf(contents);
        } finally {
            endpoint.close();
            try (RandomAccessFile _ = new RandomAccessFile(pipe.toFile(), "rw")) {
                await(() -> buffers.taken() == 0);
            }
        }
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        for (int tries = 0; !condition.getAsBoolean(); tries++) {
            assertThat(tries).as("times waited for 10 ms").isLessThan(3000);
            Thread.sleep(10);
        }
    }

    @Test
    void blocksOfEverySizeArriveWhereverAChunkEnds() throws IOException {
        for (int spare = 0; spare < 20; spare++) {
            writeMap(spare, FetchProtocol.CHUNK - spare, 0, 1);
        }
        writeMap(20, IntStream.range(0, 1500).map(i -> i % 5).toArray());
        writeMap(21, 3 * FetchProtocol.CHUNK + 5);
        List<byte[]> fetched = new ArrayList<>();
        fetch(blocks, fetched);
        assertThat(fetched).containsExactlyElementsOf(contents);
        for (int first = 0; first < 40; first += 2) {
            fetched.clear();
            fetch(blocks.subList(first, first + 2), fetched);
            assertThat(fetched).containsExactlyElementsOf(contents.subList(first, first + 2));
        }
    }

    @Test
    void theBlocksBeforeABadOneArriveAndThenItsReason() throws IOException {
        writeMap(0, 10, 20);
        writeMap(1, 30);
        Files.write(folder.resolve("1.data"), new byte[29]);
        List<byte[]> fetched = new ArrayList<>();
        assertThatThrownBy(() -> fetch(blocks, fetched))
                .isInstanceOf(BlockClient.UnreadableException.class)
                .hasMessageContaining("cut off");
        assertThat(fetched).containsExactlyElementsOf(contents.subList(0, 2));

        for (Block unknown :
                List.of(new Block(9, 9, 0, 1), new Block(0, 0, -1, 1), new Block(0, 0, Integer.MAX_VALUE, 1))) {
            assertThatThrownBy(() -> fetch(List.of(unknown), fetched))
                    .isInstanceOf(BlockClient.UnreadableException.class);
        }
    }

    @Test
    void aLaterStageSeesTheFileAndNotWhatWasReadAhead() throws IOException {
        writeMap(0, 10, 20);
        List<byte[]> fetched = new ArrayList<>();
        fetch(blocks.subList(0, 1), fetched);
        Files.write(folder.resolve("0.data"), new byte[30]);
        stageId++;
        fetch(blocks.subList(1, 2), fetched);
        assertThat(fetched).containsExactly(contents.getFirst(), new byte[20]);
    }

    @Test
    void aPortThatIsTakenMeansTheNextOnes() throws IOException {
        int taken = endpoint.address().getPort();
        String host = InetAddress.getLoopbackAddress().getHostAddress();
        assertThatThrownBy(() -> Listeners.listen(
                        host, taken, 0, at -> Endpoint.builder().listen(at).open()))
                .hasMessageContaining("cannot listen");
        try (Endpoint second = Listeners.listen(
                host, taken, 16, at -> Endpoint.builder().listen(at).open())) {
            assertThat(second.address().getPort()).isBetween(taken + 1, taken + 16);
        }
    }

    @Test
    void aServerThatStopsSaysWhy() {
        endpoint.close();
        assertThat(stopped.orTimeout(1, TimeUnit.MINUTES).join()).hasMessageContaining("closed");
    }

    @Test
    void aMalformedRequestCostsOnlyItsConnection() throws IOException {
        writeMap(0, 10);
        for (int length : new int[] {0, 13, FetchProtocol.LARGEST_REQUEST + 12}) {
            try (Connection connection = endpoint.connect(endpoint.address())) {
                MemorySegment message = MemorySegment.ofArray(new byte[length]).fill(FetchProtocol.REQUEST);
                connection.send(message);
                assertThatThrownBy(() -> connection.receive(message)).isInstanceOf(TransportException.class);
            }
        }
        List<byte[]> fetched = new ArrayList<>();
        fetch(blocks, fetched);
        assertThat(fetched).containsExactlyElementsOf(contents);
    }
}
