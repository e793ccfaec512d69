#!/usr/bin/env python3
"""Rewrites the PyTorch results that LayersTest replays. It needs torch and NumPy.

For each case the file has the data, the first state, the outputs and the inputs' gradients in a prediction, the weights'
gradient in the first step, the loss of each of 50 steps, and the last state. Of a long result it keeps a sample.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

FILE = Path(__file__).resolve().parents[2] / "tensor-core/src/test/resources/pytorch/layers.npz"
STEPS, SAMPLE = 50, 101
arrays = {}


def coarse(values, steps=16):
    """Rounded values compress well."""
    return (values * steps).round() / steps


def numbers(*shape):
    return coarse(torch.randn(shape))


def sample(values):
    flat = values.detach().flatten()
    return flat[:: 1 + len(flat) // SAMPLE].clone()


def record(name, net, inputs, call=None, losses=None, targets=None):
    def run(values):
        outputs = call(net, *values) if call else net(*values)
        return list(outputs) if isinstance(outputs, tuple) else [outputs]

    for value in net.state_dict().values():
        if value.is_floating_point():
            value.copy_(coarse(value + 0.05 * torch.randn_like(value), 128))
    found = {f"first/{key}": value.clone() for key, value in net.state_dict().items()}
    tracked = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]
    net.eval()
    outputs = run(tracked)
    sum(output.sin().sum() for output in outputs).backward()
    targets = targets or [numbers(*output.shape) for output in outputs]
    found |= {f"x{i}": x for i, x in enumerate(inputs)} | {f"y{i}": y for i, y in enumerate(targets)}
    found |= {f"output{i}": sample(output) for i, output in enumerate(outputs)}
    found |= {f"slope{i}": sample(x.grad) for i, x in enumerate(tracked) if x.grad is not None}

    net.train()
    trained = [weight for weight in net.parameters() if weight.requires_grad]
    optimizer = torch.optim.SGD(trained, 0.02, momentum=0.8)
    history = []
    for step in range(STEPS):
        optimizer.zero_grad()
        loss = sum(f(p, t) for f, p, t in zip(losses or [F.mse_loss] * len(targets), run(inputs), targets))
        loss.backward()
        if step == 0:
            found["gradient"] = sample(torch.cat([weight.grad.flatten() for weight in trained]))
        optimizer.step()
        history.append(loss.item())
    found["losses"] = torch.tensor(history)
    found |= {f"last/{key}": sample(value) for key, value in net.state_dict().items()}
    arrays.update({f"{name}/{key}": value.numpy() for key, value in found.items()})


torch.manual_seed(1)
torch.set_default_dtype(torch.float64)
torch.backends.mha.set_fastpath_enabled(False)
seq = nn.Sequential

record("conv2d", nn.Conv2d(3, 19, 3, 1, 1), [numbers(5, 3, 7, 5)])
record("conv2dOdd", nn.Conv2d(6, 9, (2, 3), (2, 3), (3, 1), (3, 2), groups=3, bias=False), [numbers(3, 6, 11, 13)])
record("conv2dBands", nn.Conv2d(21, 2, 5, 1, 2), [numbers(2, 21, 17, 19)])
record("depthwise", nn.Conv2d(19, 19, 3, 2, 1, groups=19), [numbers(3, 19, 7, 6)])
record("conv1d", seq(nn.Conv1d(4, 18, 4, 3, 2, 2, groups=2), nn.Conv1d(18, 3, 1)), [numbers(37, 4, 23)])
for kind, pool in [
    ("maxPool2d", nn.MaxPool2d(2)),
    ("maxPool2dOdd", nn.MaxPool2d((3, 2), (2, 1), 1)),
    ("avgPool2d", nn.AvgPool2d(3, 2, 1)),
    ("adaptiveMaxPool2d", nn.AdaptiveMaxPool2d((3, 8))),
    ("adaptiveAvgPool2d", nn.AdaptiveAvgPool2d((4, 3))),
]:
    record(kind, seq(nn.Conv2d(2, 19, 1), nn.ReLU(), pool), [coarse(numbers(3, 2, 7, 5), 1)])
record("pool1d", seq(nn.Conv1d(2, 5, 1), nn.MaxPool1d(3, 2, 1), nn.AvgPool1d(2), nn.AdaptiveMaxPool1d(5), nn.AdaptiveAvgPool1d(3)),
       [numbers(3, 2, 29)])
record("batchNorm1d", seq(nn.Linear(3, 19), nn.BatchNorm1d(19)), [numbers(7, 3)])
record("batchNorm2d", seq(nn.Conv2d(2, 19, 2), nn.BatchNorm2d(19, 1e-3, 0.3), nn.Tanh(), nn.Flatten(), nn.Linear(19 * 42, 2)),
       [numbers(7, 2, 8, 7) + 3])
record("layerNorm", seq(nn.Linear(3, 37), nn.LayerNorm(37)), [numbers(5, 27, 3)])
record("rmsNorm", seq(nn.Linear(3, 37), nn.RMSNorm(37)), [numbers(5, 3, 3)])


def attention(size, heads):
    return nn.MultiheadAttention(size, heads, batch_first=True)


def padding(rows, keys):
    return torch.arange(keys) > torch.randint(keys, (rows, 1))


def later(length):
    return torch.ones(length, length, dtype=torch.bool).triu(1)


record("selfAttention", attention(15, 3), [numbers(3, 19, 15)], lambda net, x: net(x, x, x)[0])
record("causalAttention", attention(6, 2), [numbers(3, 7, 6), padding(3, 7)],
       lambda net, x, mask: net(x, x, x, key_padding_mask=mask, attn_mask=later(7))[0])
record("crossAttention", attention(6, 3), [numbers(2, 5, 6), numbers(2, 7, 6), numbers(2, 7, 6), numbers(2, 3, 5, 7)],
       lambda net, q, k, v, mask: net(q, k, v, attn_mask=mask.flatten(0, 1))[0])
record("encoderLayer", nn.TransformerEncoderLayer(10, 2, 21, 0, batch_first=True), [numbers(3, 9, 10)])
layer = nn.TransformerEncoderLayer(6, 3, 7, 0, "gelu", batch_first=True, norm_first=True)
record("encoder", nn.TransformerEncoder(layer, 2, enable_nested_tensor=False), [numbers(3, 5, 6), padding(3, 5)],
       lambda net, x, mask: net(x, later(5), mask))


def with_states(net, x, h, c):
    """A batch has rows first, so the test's own layer turns the states."""
    output, states = net(x, (h.transpose(0, 1), c.transpose(0, 1)))
    return output, *(state.transpose(0, 1) for state in states)


record("lstm", nn.LSTM(3, 19, batch_first=True), [numbers(35, 4, 3)], lambda net, x: net(x)[0])
record("gru", nn.GRU(3, 19, batch_first=True), [numbers(17, 4, 3)], lambda net, x: net(x)[0])
record("lstmStates", nn.LSTM(3, 5, 2, batch_first=True, bidirectional=True), [numbers(3, 7, 3), numbers(3, 4, 5), numbers(3, 4, 5)],
       with_states)
record("gruLast", nn.GRU(3, 5, 2, batch_first=True, bidirectional=True), [numbers(3, 7, 3)],
       lambda net, x: torch.cat(list(net(x)[1][-2:]), -1))


def branching(net, ids, x):
    joined = torch.cat([net[0][0](ids), x], -1)
    hidden = joined + net[1](joined)
    return net[2][0](hidden), net[2][1](hidden)


net = nn.ModuleList([nn.ModuleList([seq(nn.Identity(), nn.Embedding(7, 3), nn.Flatten())]), seq(nn.Linear(9, 9), nn.Tanh()),
                     nn.ModuleList([nn.Linear(9, 3), nn.Linear(9, 2)])])
net[1].requires_grad_(False)
record("branches", net, [torch.randint(7, (9, 2)), numbers(9, 3)], branching, [F.cross_entropy, nn.HuberLoss(delta=0.7)],
       [torch.randint(3, (9,)), numbers(9, 2)])

labels = torch.randint(5, (6, 3))
labels[::2, 1:] = -100
entropy = nn.CrossEntropyLoss(torch.tensor([1, 0.25, 3, 0, 2]), label_smoothing=0.2)
record("crossEntropy", nn.Linear(4, 5), [numbers(6, 3, 4)], None, [lambda p, t: entropy(p.transpose(1, 2), t)], [labels])
binary = nn.BCEWithLogitsLoss(pos_weight=torch.tensor(2.5))
record("binaryCrossEntropy", nn.Linear(4, 2), [numbers(7, 4)], None, [lambda p, t: binary(p, 0.9 * t + 0.05)],
       [torch.randint(2, (7, 2)).double()])

np.savez_compressed(FILE, **arrays)
