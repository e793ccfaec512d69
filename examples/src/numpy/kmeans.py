"""The twin of KMeans.java."""

import sys

import fashion_mnist
import numpy as np

CLUSTERS = 10


def distances(x: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.asarray(np.vecdot(centres, centres) - x @ centres.T * 2)


x = fashion_mnist.pictures(sys.argv[1], "train")
clusters = np.arange(CLUSTERS)[:, None]

centres = x[:CLUSTERS]
for _ in range(30):
    members = (distances(x, centres).argmin(1) == clusters).astype(np.float32)
    centres = members @ x / np.maximum(members.sum(1, keepdims=True), 1)

squares = distances(x, centres).min(1) + np.vecdot(x, x)
print("mean squared distance", squares.mean())
