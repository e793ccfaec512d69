package io.chagres.ml.internal.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;

/**
 * The rows of one partition, each with a function's result appended. The operators above cannot tell that it reads ahead:
 * with each row they see that row's input file, and they meet a failure of the input only when they reach it. It holds no
 * native memory between calls, so a task may stop anywhere. For one thread.
 */
@SuppressWarnings("unchecked") // Scala's generic bridges are raw.
final class BatchedRows<T> extends AbstractIterator<InternalRow> {
    static final int MAX_ROWS = 256;
    private static final long MAX_BYTES = 8 << 20;

    private final BatchFunction<T> function;
    private final DataType argumentType;
    private final Function<InternalRow, @Nullable Object> argument;
    private final UnsafeProjection toUnsafe;
    private final UnsafeProjection toOutput;
    private final Iterator<InternalRow> source;
    private final Queue<Pending> batch = new ArrayDeque<>();
    private final GenericInternalRow appended = new GenericInternalRow(1);
    private final JoinedRow joined = new JoinedRow();

    /** The file that the source is at, and the one that the thread says. */
    private InputFile reading = InputFile.current();

    private InputFile shown = reading;
    private int batches;
    private boolean ended;
    private @Nullable Exception failure;

    private static final class Pending {
        final UnsafeRow row;
        final InputFile file;

        @Nullable
        Object result;

        Pending(UnsafeRow row, InputFile file) {
            this.row = row;
            this.file = file;
        }
    }

    BatchedRows(
            BatchFunction<T> function,
            Expression argument,
            Seq<Attribute> input,
            Seq<Attribute> output,
            int partition,
            Iterator<InternalRow> source) {
        this.function = function;
        this.argumentType = argument.dataType();
        this.argument = evaluator(argument, input, partition);
        this.toUnsafe = copier(input);
        this.toOutput = copier(output);
        this.source = source;
    }

    private static Function<InternalRow, @Nullable Object> evaluator(
            Expression argument, Seq<Attribute> input, int partition) {
        int column = Trees.list(input).indexOf(argument);
        BoundReference value = new BoundReference(Math.max(column, 0), argument.dataType(), true);
        if (column >= 0) {
            return value::eval;
        }
        UnsafeProjection projection = UnsafeProjection.create(Trees.seq(List.of(argument)), input);
        projection.initialize(partition);
        return row -> value.eval(projection.apply(row));
    }

    private static UnsafeProjection copier(Seq<Attribute> columns) {
        return UnsafeProjection.create(
                Trees.list(columns).stream().map(Attribute::dataType).toArray(DataType[]::new));
    }

    @Override
    public boolean hasNext() {
        if (batch.isEmpty()) {
            show(reading);
            if (!ended) {
                fill();
            }
            if (batch.isEmpty() && failure != null) {
                BatchedRows.<RuntimeException>rethrow(failure);
            }
        }
        return !batch.isEmpty();
    }

    @Override
    public InternalRow next() {
        boolean _ = hasNext();
        Pending next = batch.remove();
        show(next.file);
        appended.update(0, next.result);
        return toOutput.apply(joined.apply(next.row, appended));
    }

    private void show(InputFile file) {
        if (!file.equals(shown)) {
            file.makeCurrent();
            shown = file;
        }
    }

    private void fill() {
        List<T> inputs = new ArrayList<>();
        List<Pending> owners = new ArrayList<>();
        long bytes = 0;
        int rows = function.rows(batches++);
        while (batch.size() < rows && bytes < MAX_BYTES) {
            Pending pending = pull();
            if (pending == null) {
                break;
            }
            batch.add(pending);
            bytes += pending.row.getSizeInBytes();
            try {
                Object value = argument.apply(pending.row);
                if (value != null) {
                    T input = function.read(value, argumentType);
                    bytes += function.bytes(input);
                    inputs.add(input);
                    owners.add(pending);
                }
            } catch (Exception _) {
                // If the query needs this result, it evaluates the call in place, and fails there.
                if (inputs.isEmpty()) {
                    break; // The function itself may be broken, and slow to say so.
                }
            }
        }
        reading = InputFile.current();
        shown = reading;
        compute(inputs, owners);
    }

    private @Nullable Pending pull() {
        try {
            if (source.hasNext()) {
                InternalRow row = source.next();
                return new Pending((row instanceof UnsafeRow unsafe ? unsafe : toUnsafe.apply(row)).copy(), file());
            }
        } catch (Exception e) { // Scala throws checked exceptions without declaring them.
            failure = e;
        }
        ended = true;
        return null;
    }

    /** One instance for all rows of a file, which makes comparing them cheap. */
    private InputFile file() {
        InputFile current = InputFile.current();
        if (!current.equals(reading)) {
            reading = current;
        }
        return reading;
    }

    private void compute(List<T> inputs, List<Pending> owners) {
        try {
            List<Object> results = inputs.isEmpty() ? List.of() : function.applyAll(inputs);
            for (int i = 0; i < results.size(); i++) {
                owners.get(i).result = results.get(i);
            }
        } catch (RuntimeException _) {
            // One row may be at fault. Each is now evaluated in place, so only that one fails.
        }
    }

    private static <E extends Exception> void rethrow(Exception failure) throws E {
        throw (E) failure;
    }
}
