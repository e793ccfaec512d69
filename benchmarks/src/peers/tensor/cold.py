"""The peer's side of ColdSide.java. Its arguments are the task and the input. Imports are not timed."""

import sys
import time

import numpy as np


def softmax(x: np.ndarray) -> np.ndarray:
    result = np.asarray(x - x.max(1, keepdims=True))
    np.exp(result, out=result)
    result /= result.sum(1, keepdims=True)
    return result


def mix(x: np.ndarray) -> tuple[float, float]:
    start = time.perf_counter()
    powers = np.exp(x)
    results = [powers, x - powers, x * 2.5, x.mean(0), np.tanh(x), np.log(powers), softmax(x), x.std(1), x.argmax(1)]
    results += [x > 0.5, np.cos(x), x.astype(np.float64)]
    seconds = time.perf_counter() - start
    return seconds, sum(np.log(np.abs(result.astype(np.float64)).sum()) for result in results)


def steps(x: np.ndarray) -> tuple[float, float]:
    import torch

    batch, labels = torch.from_numpy(x[:128, :784] * 0.001), torch.arange(128) % 10
    net = torch.nn.Sequential(torch.nn.Linear(784, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10))
    optimizer = torch.optim.AdamW(net.parameters(), 1e-5, fused=True)
    start = time.perf_counter()
    for _ in range(100):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(net(batch), labels)
        loss.backward()
        optimizer.step()
        value = loss.item()
    return time.perf_counter() - start, value


def tiny(x: np.ndarray) -> tuple[float, float]:
    pull, position = x[0, :3].copy(), x[1, :3].copy()
    start = time.perf_counter()
    for _ in range(5_000_000):
        position = position * 0.5 + pull
    return time.perf_counter() - start, position.sum()


seconds, result = {"mix": mix, "steps": steps, "tiny": tiny}[sys.argv[1]](np.load(sys.argv[2]))
print(seconds * 1000, result)
