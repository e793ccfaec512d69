package io.chagres.ml.internal.train;

import io.chagres.ml.internal.data.Cells;
import io.chagres.ml.internal.train.RankTask.Outcome;
import io.chagres.spark.internal.SparkOptions;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;
import scala.Tuple3;
import scala.reflect.ClassTag;

/** The driver's side of {@code fit}: it checks what it can on the first rows, starts the ranks, and restarts them. */
public final class Training {
    private static final int DRY_RUN_ROWS = 8;

    private final FitSettings settings;
    private final SparkContext spark;
    private final Recipe recipe;
    private final Dataset<Row> data;
    private final boolean validating;
    private final RowPacker packer;
    private final byte[] padding;
    private final byte[] initial;
    private final long outputs;
    private final CheckpointPlan checkpoints;

    public Training(FitSettings settings, Dataset<?> input) {
        this.settings = settings;
        Objective objective = settings.objective();
        this.spark = input.sparkSession().sparkContext();
        this.recipe = settings.recipe();
        List<String> names = new ArrayList<>(settings.columns().features());
        int features = names.size();
        names.add(settings.columns().label());
        Stream.of(settings.columns().weight()).filter(name -> !name.isEmpty()).forEach(names::add);
        String flagName = settings.columns().validationIndicator();
        this.validating = !flagName.isEmpty();
        Column flag = validating ? Cells.column(flagName) : functions.lit(false);
        this.data = input.select(Stream.concat(names.stream().map(Cells::column), Stream.of(flag))
                .toArray(Column[]::new));
        ProcessGroup.checkSettings(spark.getConf());
        int asked = settings.ranks();
        int ranks = RankPlanner.ranks(spark, asked, recipe.batchSize());

        Example.Reader reader = new Example.Reader(
                data.schema(),
                names.stream()
                        .map(name -> Cells.of("fit", input.schema(), name))
                        .toList(),
                features,
                new Cells("fit: column '" + flagName + "'"));
        List<Example> first = first(objective.isBuiltIn() || ranks == 1 ? 1 : DRY_RUN_ROWS, reader);
        initial = InitialWeights.read(spark, settings.initialWeights(), recipe);
        try (DryRun dryRun = new DryRun(recipe, objective, reader, first.getFirst())) {
            dryRun.differentiate(first.getFirst());
            boolean splitMatters = !objective.isBuiltIn() && ranks > 1 && !dryRun.isMeanOverRows(first);
            if (splitMatters && asked == 0) {
                TrainingLog.LOG.info(
                        "One rank trains, because the loss of a batch is not the mean of the losses of its rows");
                ranks = 1;
            }
            packer = dryRun.packer.withRanks(ranks);
            padding = packer.block(0, 0, false, first.subList(0, 1));
            outputs = dryRun.outputs;
            checkpoints = CheckpointPlan.of(
                    settings,
                    splitMatters && ranks > 1 ? ranks : 0,
                    dryRun.trainer,
                    initial,
                    spark.hadoopConfiguration());
        }
    }

    private List<Example> first(int count, Example.Reader reader) {
        // Training reads the same plan, so it is made once, and any shuffle in it runs once.
        List<InternalRow> rows =
                data.queryExecution().toRdd().toJavaRDD().map(InternalRow::copy).take(count);
        if (rows.isEmpty()) {
            throw new IllegalArgumentException("fit: the dataset has no rows. Check its source and its filters.");
        }
        return rows.stream().map(reader::read).toList();
    }

    /** How many numbers the network gives for a row. */
    public long outputs() {
        return outputs;
    }

    /** Returns the model's file. */
    public byte[] run(Consumer<EpochReport> listener) {
        JavaRDD<Example> rows = data.queryExecution().toRdd().toJavaRDD().map(packer.reader()::read);
        // The shuffle evens out the ranks, and frees the input from Spark's limits on what a barrier stage may hold.
        RDD<byte[]> distributed = JavaPairRDD.fromJavaRDD(rows.mapPartitionsWithIndex(packer::pack, false))
                .partitionBy(new HashPartitioner(packer.ranks()))
                .values()
                .rdd();
        byte[] secret = new byte[32];
        new SecureRandom().nextBytes(secret);
        Broadcast<byte[]> start = JavaSparkContext.fromSparkContext(spark).broadcast(initial);
        try (DriverEndpoint progress = new DriverEndpoint(listener)) {
            RankTask task = new RankTask(
                    recipe,
                    packer,
                    padding,
                    start,
                    rows.getNumPartitions(),
                    validating,
                    settings.rowMemory().orElseGet(() -> RankPlanner.rowMemory(spark)),
                    checkpoints,
                    HexFormat.of().formatHex(secret),
                    progress.name);
            int attempts = (int) SparkOptions.number(spark.getConf(), "spark.stage.maxConsecutiveAttempts", 4);
            for (int attempt = 1; ; attempt++) {
                Tuple3<String, String, byte[]> result = attempt(distributed, task);
                progress.rethrow();
                String text = result._2();
                switch (Outcome.valueOf(result._1())) {
                    case DIVERGED -> throw new ArithmeticException("fit: " + text);
                    case REFUSED -> throw new IllegalArgumentException("fit: " + text);
                    case CRASHED -> throw new IllegalStateException("fit: a rank failed with " + text);
                    case DISCONNECTED -> {
                        if (attempt >= attempts) {
                            throw new IllegalStateException("fit: gave up after " + attempt + " attempts: " + text);
                        }
                        TrainingLog.LOG.warn(
                                "Training starts again{}: {}",
                                checkpoints.root().isEmpty() ? "" : " from its last checkpoint",
                                text);
                    }
                    case TRAINED -> {
                        checkpoints.delete(text.lines().toList());
                        return result._3();
                    }
                }
            }
        } finally {
            start.unpersist();
        }
    }

    /** The result of the rank that has the cause of a failure, else that of rank 0. */
    private Tuple3<String, String, byte[]> attempt(RDD<byte[]> distributed, RankTask task) {
        ClassTag<Tuple3<String, String, byte[]>> tag = ClassTag.apply(Tuple3.class);
        var results = packer.ranks() == 1
                ? distributed.mapPartitions(task, false, tag)
                : distributed.barrier().mapPartitions(task, false, tag);
        try (BarrierWatch barrier = packer.ranks() == 1 ? null : new BarrierWatch(spark, results.id())) {
            try {
                return results.toJavaRDD().collect().stream()
                        .sorted(Comparator.comparing(result -> Outcome.valueOf(result._1())))
                        .toList()
                        .getFirst();
            } catch (Exception e) { // Scala throws SparkException without declaring it.
                if (e.getCause() instanceof Cells.BadRowException bad) {
                    throw bad;
                }
                if (e instanceof SparkException && barrier != null && barrier.lostTask()) {
                    return new Tuple3<>(Outcome.DISCONNECTED.name(), String.valueOf(e.getMessage()), new byte[0]);
                }
                throw e;
            }
        }
    }
}
