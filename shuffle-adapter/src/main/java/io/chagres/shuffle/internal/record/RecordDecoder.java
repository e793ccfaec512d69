package io.chagres.shuffle.internal.record;

import io.chagres.shuffle.internal.format.Encoding;
import io.chagres.shuffle.internal.format.Sections;
import io.chagres.shuffle.internal.spark.Scala;
import java.io.IOException;
import java.util.NoSuchElementException;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/** The records of a payload, decoded as each section says. For one thread. */
public class RecordDecoder extends AbstractIterator<Product2<@Nullable Object, @Nullable Object>> {
    private final Sections sections;
    private final Serializer serializer;
    private final RecordInput in;
    private final ValueReader values;
    private @Nullable Encoding section;
    private @Nullable Iterator<Tuple2<Object, Object>> stream;
    private @Nullable SerializerInstance deserializer;
    private @Nullable Rows rows;
    private @Nullable TensorRecords tensors;
    private boolean ended;

    public RecordDecoder(Sections sections, Serializer serializer) {
        this.sections = sections;
        this.serializer = serializer;
        this.in = new RecordInput(sections);
        this.values = new ValueReader(serializer);
    }

    /** The window, if it stands at a direct record, which the caller may then take as bytes. */
    public final @Nullable RecordInput atDirectRecord() {
        return hasNext() && section == Encoding.DIRECT ? in : null;
    }

    /** It knows the classes of all blocks so far. */
    public final ValueReader values() {
        return values;
    }

    @Override
    public final boolean hasNext() {
        return (stream == null && in.available() > 0) || advance();
    }

    private boolean advance() {
        try {
            while (!ended && (section == null || !(stream == null ? in.hasMore() : stream.hasNext()))) {
                startSection();
            }
            return !ended;
        } catch (IOException e) {
            throw Scala.undeclared(e);
        }
    }

    private void startSection() throws IOException {
        if (stream != null) {
            in.skipRest();
            stream = null;
        }
        section = sections.nextSection();
        if (section == null) {
            ended = true;
            end();
        } else if (section == Encoding.CLASSES) {
            values.learn(in);
        } else if (section == Encoding.STREAM) {
            if (deserializer == null) {
                deserializer = serializer.newInstance();
            }
            stream = deserializer.deserializeStream(in).asKeyValueIterator();
        }
    }

    /** Called once, after the last section. */
    protected void end() throws IOException {}

    @Override
    public Product2<@Nullable Object, @Nullable Object> next() {
        if (!hasNext()) {
            throw new NoSuchElementException("the shuffle has no more records");
        }
        try {
            if (section == Encoding.DIRECT) {
                return DirectRecord.read(in, values);
            }
            if (stream != null) {
                return Scala.erased(stream.next());
            }
            if (rows == null && serializer.getClass().getName().equals(Rows.SERIALIZER)) {
                rows = new Rows(serializer);
            }
            if (rows != null) {
                return rows.read(in);
            }
            if (tensors == null) {
                tensors = new TensorRecords(values.loader());
            }
            return tensors.read(in);
        } catch (IOException e) {
            throw Scala.undeclared(e);
        }
    }
}
