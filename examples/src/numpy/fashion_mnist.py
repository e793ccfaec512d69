"""The twin of FashionMnist.java."""

import gzip
import pathlib

import numpy as np


def pictures(folder: str, part: str) -> np.ndarray:
    x = read(folder, f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784).astype(np.float32)
    x /= 255
    return x


def labels(folder: str, part: str) -> np.ndarray:
    return read(folder, f"{part}-labels-idx1-ubyte.gz", 8).astype(np.int64)


def read(folder: str, file: str, header_bytes: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress(pathlib.Path(folder, file).read_bytes()), np.uint8, offset=header_bytes)
