#!/usr/bin/env python3
"""Exports the tests' tiny transformers, which have random weights. It needs PyTorch and onnx.

Their inputs and outputs have the names and layouts that Hugging Face's exporter gives. Run make-text-cases.py afterwards.
"""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

OUTPUT = Path(__file__).parents[2] / "onnx/src/test/resources/text"
VOCABULARY, POSITIONS, WIDTH, HEADS, LAYERS = 403, 96, 16, 2, 2


@dataclass(frozen=True)
class Kind:
    inputs: tuple[str, ...] = ("input_ids", "attention_mask")
    outputs: tuple[str, ...] = ("logits",)  # A second one is the first token's part of the first.
    takes_cache: bool = False
    gives_cache: bool = False
    flat_cache: bool = False  # Rows and heads share an axis, as in BLOOM.
    causal: bool = True
    labels: int = 0
    tokens: int = 0  # Fixes their number.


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
    def __init__(self, kind: Kind) -> None:
        super().__init__()
        torch.manual_seed(1)
        self.kind = kind
        self.tokens, self.positions = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(POSITIONS, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm, self.head = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, kind.labels or VOCABULARY)
        for weight in self.parameters():
            if weight.dim() == 2:  # Large enough that every earlier token matters.
                nn.init.normal_(weight, std=0.5)

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        kind = self.kind
        given = dict(zip(kind.inputs, tensors))
        ids, past = given["input_ids"], tensors[len(kind.inputs) :]
        if kind.flat_cache:
            past = tuple(part.reshape(ids.shape[0], HEADS, -1, WIDTH // HEADS) for part in past)
        places = torch.arange(ids.shape[1] + (past[0].shape[2] if past else 0))
        new = places[-ids.shape[1] :]
        seen = places <= new[:, None] if kind.causal else places >= 0
        if "attention_mask" in given:
            seen = seen & (given["attention_mask"][:, None, None, :] > 0)
        x = self.tokens(ids) + self.positions(given.get("position_ids", new))
        present = []
        for layer, block in enumerate(self.blocks):
            x, *cache = block(x, seen, past[2 * layer : 2 * layer + 2])
            present += [part.flatten(0, 1) for part in cache] if kind.flat_cache else cache
        logits = self.head(self.norm(x[:, 0] if kind.labels else x))
        return (logits, logits[:, 0])[: len(kind.outputs)] + (tuple(present) if kind.gives_cache else ())


def export(kind: Kind) -> onnx.ModelProto:
    parts = [f"{layer}.{part}" for layer in range(LAYERS) for part in ("key", "value")]
    past = [f"past_key_values.{part}" for part in parts if kind.takes_cache]
    present = [f"present.{part}" for part in parts if kind.gives_cache]
    fixed = kind.tokens > 0 and not past
    rows, tokens = 1 if fixed else 2, kind.tokens or 3
    examples = [torch.ones(rows, tokens + (4 if past and name == "attention_mask" else 0)).long() for name in kind.inputs]
    heads = (rows * HEADS,) if kind.flat_cache else (rows, HEADS)
    examples += [torch.zeros(*heads, 4, WIDTH // HEADS) for _ in past]
    axes = {name: {0: "batch", 1: "all" if name == "attention_mask" else "tokens"} for name in kind.inputs}
    axes |= {name: {0: "heads" if kind.flat_cache else "batch", len(heads): "past" if name in past else "all"} for name in past + present}
    axes |= {name: {0: "batch"} for name in kind.outputs}
    axes[kind.outputs[0]] |= {} if kind.labels else {1: "tokens"}
    file = io.BytesIO()
    torch.onnx.export(
        Transformer(kind).eval(), tuple(examples), file, dynamo=False, opset_version=17,
        input_names=[*kind.inputs, *past], output_names=[*kind.outputs, *present], dynamic_axes=None if fixed else axes,
    )
    return onnx.load_from_string(file.getvalue())


def merged(kind: Kind) -> onnx.ModelProto:
    """The graph for a prompt and that for a further token, with use_cache_branch to choose. They share their weights."""
    first, later = export(replace(kind, takes_cache=False)), export(replace(kind, tokens=1))
    weights = {weight.name: weight for weight in first.graph.initializer}
    names = {weight.raw_data + bytes(str(weight.dims), "ascii"): name for name, weight in weights.items()}
    same = {weight.name: names[weight.raw_data + bytes(str(weight.dims), "ascii")] for weight in later.graph.initializer}
    for node in later.graph.node:
        node.input[:] = [same.get(name, name) for name in node.input]
    branches = {name: onnx.helper.make_graph(model.graph.node, name, [], model.graph.output)
                for name, model in (("then_branch", later), ("else_branch", first))}
    choice = onnx.helper.make_node("If", ["use_cache_branch"], [port.name for port in first.graph.output], **branches)
    inputs = [*later.graph.input, onnx.helper.make_tensor_value_info("use_cache_branch", onnx.TensorProto.BOOL, [1])]
    first.graph.CopyFrom(onnx.helper.make_graph([choice], "merged", inputs, first.graph.output, list(weights.values())))
    return first


def main() -> None:
    cached = Kind(takes_cache=True, gives_cache=True)
    placed = replace(cached, inputs=(*cached.inputs, "position_ids"))
    for path, model in {
        "decoder/model.onnx": export(placed),
        "decoder/no-positions.onnx": export(cached),
        "decoder/no-cache.onnx": export(Kind(inputs=("input_ids",))),
        "decoder/merged.onnx": merged(cached),
        "decoder/flat-cache.onnx": merged(replace(cached, flat_cache=True)),
        "decoder/hidden.onnx": export(replace(placed, outputs=("last_hidden_state",))),
        "decoder/masked.onnx": export(Kind(causal=False)),
        "classifier/model.onnx": export(Kind(causal=False, labels=3)),
        "classifier/fixed.onnx": export(Kind(causal=False, labels=3, tokens=POSITIONS)),
        "classifier/sentence.onnx": export(Kind(causal=False, outputs=("token_embeddings", "sentence_embedding"))),
    }.items():
        onnx.save(model, OUTPUT / path)


if __name__ == "__main__":
    main()
