"""The twin of NearestNeighbours.java."""

import sys

import fashion_mnist
import numpy as np

BATCH = 500

train = fashion_mnist.pictures(sys.argv[1], "train")
labels = fashion_mnist.labels(sys.argv[1], "train")
test = fashion_mnist.pictures(sys.argv[1], "t10k")
answers = fashion_mnist.labels(sys.argv[1], "t10k")
classes = np.arange(10)
half_squares = np.vecdot(train, train) / 2

right = 0
for first in range(0, len(test), BATCH):
    nearness = test[first : first + BATCH] @ train.T
    nearness -= half_squares
    nearest = np.argpartition(nearness, -5, 1)[:, -5:]
    votes = (labels[nearest][:, :, None] == classes).sum(1)
    right += (votes.argmax(1) == answers[first : first + BATCH]).sum()
print("accuracy", right / len(test))
