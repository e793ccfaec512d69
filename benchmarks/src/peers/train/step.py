"""PyTorch's side of Step.java. Its argument is the optimizer."""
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
