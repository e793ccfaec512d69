package io.chagres.shuffle.internal.record;

import java.util.Arrays;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * Sends records through the shuffle's own serializer, so that each partition gets one valid stream. A serializer that supports relocation needs a single stream for that; any other needs one for
 * each partition that is being written. For one thread.
 */
final class SerializerStreams {
    static final ClassTag<@Nullable Object> ANY = ClassTag$.MODULE$.apply(Object.class);

    private final Batch batch;
    private final SerializerInstance serializer;
    private final boolean relocatable;
    private final Batch.Output sharedOutput;
    private @Nullable SerializationStream shared;
    private @Nullable SerializationStream[] byPartition = new SerializationStream[0];

    SerializerStreams(Serializer serializer, Batch batch) {
        this.batch = batch;
        this.serializer = serializer.newInstance();
        this.relocatable = serializer.supportsRelocationOfSerializedObjects();
        this.sharedOutput = batch.new Output();
    }

    void write(int partition, @Nullable Object key, @Nullable Object value) {
        SerializationStream stream = relocatable ? shared(partition) : own(partition);
        stream.writeKey(key, ANY);
        stream.writeValue(value, ANY);
        if (relocatable) {
            stream.flush();
        }
    }

    private SerializationStream shared(int partition) {
        sharedOutput.partition = partition;
        if (shared == null) {
            shared = serializer.serializeStream(sharedOutput);
        }
        return shared;
    }

    private SerializationStream own(int partition) {
        if (partition >= byPartition.length) {
            byPartition = Arrays.copyOf(byPartition, Math.max(partition + 1, 2 * byPartition.length));
        }
        SerializationStream stream = byPartition[partition];
        if (stream == null) {
            Batch.Output output = batch.new Output();
            output.partition = partition;
            stream = serializer.serializeStream(output);
            byPartition[partition] = stream;
        }
        return stream;
    }

    /** Ends the stream of a partition that gets no more records. */
    void finish(int partition) {
        SerializationStream stream = partition < byPartition.length ? byPartition[partition] : null;
        if (stream != null) {
            byPartition[partition] = null;
            stream.close();
        }
    }

    void finishAll() {
        for (int partition = 0; partition < byPartition.length; partition++) {
            finish(partition);
        }
        if (shared != null) {
            sharedOutput.partition = Batch.Output.DISCARD;
            shared.close();
            shared = null;
        }
    }
}
