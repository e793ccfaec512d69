"""peer.py TASK MODEL FOLDER THREADS: Python's side of bin/bench onnx. Each line of input is "SECONDS plain" or "SECONDS sorted"."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path

# Asked before the import, since later releases send telemetry.
if not metadata.version("onnxruntime").startswith("1.26."):
    sys.exit(f"this onnxruntime is {metadata.version('onnxruntime')}")
os.environ.update(TOKENIZERS_PARALLELISM="false", PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

Work = Callable[[str], float]


def load(model: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model / "model.onnx", options)


def batch(model: Path, threads: int) -> Work:
    session = load(model, threads)
    ids = np.arange(2000, 2000 + 16 * 128).reshape(16, 128)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return lambda _: abs(float(session.run(None, inputs)[0][15, 127, 0]))


def tokenize(tokenizer: Tokenizer, texts: list[str]) -> Work:
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return lambda _: sum(sum(encoding.ids) for encoding in tokenizer.encode_batch_fast(texts))


def train_bpe(texts: list[str], folder: Path) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=4000, initial_alphabet=alphabet, show_progress=False))
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer


def sql(model: Path, texts: list[str], cores: int, folder: Path) -> Work:
    import pandas as pd
    from pyspark.sql import SparkSession
    from pyspark.sql.functions import pandas_udf

    def udf(rows: int, by_length: bool) -> Callable[..., object]:
        """A batch is padded to its longest text. A worker keeps its model from one task to the next."""

        @pandas_udf("array<float>")
        def embed(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
            kept = vars(onnxruntime)
            if "loaded" not in kept:
                kept["loaded"] = load(model, 1), Tokenizer.from_file(str(model / "tokenizer.json"))
                kept["loaded"][1].no_padding()
            session, tokenizer = kept["loaded"]
            for series in batches:
                tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(series.tolist())]
                order = sorted(range(len(tokens)), key=lambda i: len(tokens[i]) if by_length else i)
                vectors = {}
                for start in range(0, len(order), rows):
                    part = order[start : start + rows]
                    ids = np.zeros((len(part), max(len(tokens[i]) for i in part)), np.int64)
                    for row, i in enumerate(part):
                        ids[row, : len(tokens[i])] = tokens[i]
                    mask = (ids != 0).astype(np.int64)
                    hidden = session.run(["output_0"], {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
                    vectors.update({i: hidden[row, : len(tokens[i])].mean(0) for row, i in enumerate(part)})
                yield pd.Series([vectors[i] for i in range(len(tokens))])

        return embed

    builder = SparkSession.builder.master(f"local[{cores}]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.local.dir", str(folder)).config("spark.sql.warehouse.dir", str(folder / "warehouse")).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    spark.udf.register("plain", udf(32, False))
    spark.udf.register("sorted", udf(8, True))
    spark.sparkContext.parallelize([(text,) for text in texts], cores).toDF("text string").cache().createOrReplaceTempView("texts")
    return lambda name: spark.sql(f"SELECT sum(array_max({name}(text))) FROM texts").collect()[0][0]


def main() -> None:
    task, model, folder, threads = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4])
    texts = (folder / "texts").read_text("utf-8").removesuffix("\n").split("\n")
    work = {
        "batch": lambda: batch(model, threads),
        "sql": lambda: sql(model, texts, threads, folder),
        "wordpiece": lambda: tokenize(Tokenizer.from_file(str(model / "tokenizer.json")), texts),
        "bpe": lambda: tokenize(train_bpe(texts, folder), texts),
    }[task]()
    for request in sys.stdin:
        seconds, variant = request.split()
        end, times = time.perf_counter() + float(seconds), []
        while not times or time.perf_counter() < end:
            start = time.perf_counter()
            total = work(variant)
            times.append(time.perf_counter() - start)
        print(f"\ntime {statistics.median(times) * 1e6} {total}", flush=True)


if __name__ == "__main__":
    main()
