"""PyTorch's side of Step.java. Its arguments are the network and the optimizer."""
import statistics
import sys
import time

import torch
from torch import nn


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def encoder(dropout):
    layer = nn.TransformerEncoderLayer(128, 4, 512, dropout, batch_first=True)
    return [nn.TransformerEncoder(layer, 2), Apply(lambda x: x.mean(1)), nn.Linear(128, 10)], (32, 64, 128)


layers, shape = {
    "dense": lambda: ([nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 10)], (128, 784)),
    "cnn": lambda: ([nn.Conv2d(1, 32, 3, 1, 1), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(32, 64, 3, 1, 1), nn.ReLU(), nn.MaxPool2d(2),
                     nn.Flatten(), nn.Linear(64 * 7 * 7, 128), nn.ReLU(), nn.Linear(128, 10)], (128, 1, 28, 28)),
    "transformer": lambda: encoder(0.1),
    "transformer-plain": lambda: encoder(0),
    "lstm": lambda: ([nn.LSTM(64, 128, batch_first=True), Apply(lambda out: out[1][0][-1]), nn.Linear(128, 10)], (64, 50, 64)),
}[sys.argv[1]]()
net = nn.Sequential(*layers)
if sys.argv[1] == "cnn":  # PyTorch's faster layout on a CPU.
    net = net.to(memory_format=torch.channels_last)
if sys.argv[2] == "sgd":
    optimizer = torch.optim.SGD(net.parameters(), 1e-5, momentum=0.9, fused=True)
else:
    optimizer = torch.optim.AdamW(net.parameters(), 1e-5, fused=True)
x, y = torch.rand(shape), torch.arange(shape[0]) % 10

for line in sys.stdin:
    times = []
    end = time.perf_counter() + float(line)
    while (began := time.perf_counter()) < end:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(net(x), y)
        loss.backward()
        optimizer.step()
        loss.item()
        times.append(time.perf_counter() - began)
    print("time", statistics.median(times) * 1e6, loss.item(), flush=True)
