"""PyTorch's side of Step.java. Its arguments: the optimizer and the seconds to warm up and to measure."""
import statistics
import sys
import time

import torch

net = torch.nn.Sequential(torch.nn.Linear(784, 256), torch.nn.ReLU(), torch.nn.Linear(256, 10))
if sys.argv[1] == "sgd":
    optimizer = torch.optim.SGD(net.parameters(), 1e-5, momentum=0.9, fused=True)
else:
    optimizer = torch.optim.AdamW(net.parameters(), 1e-5, fused=True)
x, y = torch.rand(128, 784), torch.arange(128) % 10

for _ in range(2):
    times = []
    end = time.perf_counter() + float(sys.argv[2])
    while (began := time.perf_counter()) < end:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(net(x), y)
        loss.backward()
        optimizer.step()
        loss.item()
        times.append(time.perf_counter() - began)
print("figure step", statistics.median(times) * 1e6)
