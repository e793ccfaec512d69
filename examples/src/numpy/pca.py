"""The twin of Pca.java."""

import sys

import fashion_mnist
import numpy as np

COMPONENTS = 50

x = fashion_mnist.pictures(sys.argv[1], "train")
x -= x.mean(0)

covariance = x.T @ x / len(x)
components = np.linalg.eigh(covariance).eigenvectors[:, ::-1][:, :COMPONENTS]
projected = x @ components

print("share of the variance", projected.var(0).sum() / np.trace(covariance))
