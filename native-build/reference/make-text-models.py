#!/usr/bin/env python3
"""Exports the tests' tiny transformers, which have random weights. It needs PyTorch and onnx.

Their inputs and outputs have the names and layouts that Hugging Face's exporter gives. Run make-text-cases.py afterwards.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

OUTPUT = Path(__file__).parents[2] / "onnx/src/test/resources/text"
VOCABULARY, POSITIONS, WIDTH, HEADS, LAYERS = 403, 96, 16, 2, 2


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))

    def forward(self, x: Tensor, seen: Tensor, past: tuple[Tensor, ...]) -> tuple[Tensor, Tensor, Tensor]:
        rows, tokens = x.shape[:2]
        parts = self.qkv(self.first(x)).split(WIDTH, 2)
        q, k, v = (part.reshape(rows, tokens, HEADS, WIDTH // HEADS).transpose(1, 2) for part in parts)
        if past:
            k, v = torch.cat([past[0], k], 2), torch.cat([past[1], v], 2)
        weights = (q @ k.transpose(2, 3) / 3).masked_fill(~seen, -1e30).softmax(3)
        x = x + self.out((weights @ v).transpose(1, 2).reshape(rows, tokens, WIDTH))
        return x + self.mlp(self.second(x)), k, v


class Transformer(nn.Module):
    def __init__(self, inputs: list[str], causal: bool, labels: int) -> None:
        super().__init__()
        torch.manual_seed(1)
        self.inputs, self.causal, self.labels = inputs, causal, labels
        self.tokens, self.positions = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(POSITIONS, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm, self.head = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, labels or VOCABULARY)
        for weight in self.parameters():
            if weight.dim() == 2:  # Large enough that every earlier token matters.
                nn.init.normal_(weight, std=0.5)

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        given = dict(zip(self.inputs, tensors))
        ids, past = given["input_ids"], tensors[len(self.inputs) :]
        places = torch.arange(ids.shape[1] + (past[0].shape[2] if past else 0))
        new = places[-ids.shape[1] :]
        seen = places <= new[:, None] if self.causal else places >= 0
        if "attention_mask" in given:
            seen = seen & (given["attention_mask"][:, None, None, :] > 0)
        x = self.tokens(ids) + self.positions(given.get("position_ids", new))
        present = []
        for layer, block in enumerate(self.blocks):
            x, *cache = block(x, seen, past[2 * layer : 2 * layer + 2])
            present += cache
        logits = self.head(self.norm(x[:, 0] if self.labels else x))
        return (logits, *present) if past else (logits,)


def export(path: str, inputs: list[str], cache: bool = False, causal: bool = True, labels: int = 0, fixed: int = 0) -> None:
    parts = [f"{layer}.{kind}" for layer in range(LAYERS) for kind in ("key", "value")] if cache else []
    past, present = [f"past_key_values.{part}" for part in parts], [f"present.{part}" for part in parts]
    rows, tokens = (1, fixed) if fixed else (2, 3)
    examples = [torch.ones(rows, tokens + (4 if cache and name == "attention_mask" else 0)).long() for name in inputs]
    examples += [torch.zeros(rows, HEADS, 4, WIDTH // HEADS) for _ in past]
    axes = {name: {0: "batch", 1: "all" if name == "attention_mask" else "tokens"} for name in inputs}
    axes |= {name: {0: "batch", 2: "past" if name in past else "all"} for name in past + present}
    axes["logits"] = {0: "batch"} if labels else {0: "batch", 1: "tokens"}
    (OUTPUT / path).parent.mkdir(parents=True, exist_ok=True)
    torch.onnx.export(
        Transformer(inputs, causal, labels).eval(), tuple(examples), OUTPUT / path, dynamo=False, opset_version=17,
        input_names=inputs + past, output_names=["logits", *present], dynamic_axes=None if fixed else axes,
    )


def main() -> None:
    masked = ["input_ids", "attention_mask"]
    export("decoder/model.onnx", [*masked, "position_ids"], cache=True)
    export("decoder/no-positions.onnx", masked, cache=True)
    export("decoder/no-cache.onnx", ["input_ids"])
    export("decoder/masked.onnx", masked, causal=False)
    export("classifier/model.onnx", masked, causal=False, labels=3)
    export("classifier/fixed.onnx", masked, causal=False, labels=3, fixed=POSITIONS)


if __name__ == "__main__":
    main()
