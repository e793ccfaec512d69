#!/usr/bin/env python3
"""Writes the small graphs that the tests of OnnxModel run. It needs NumPy and onnx."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto as T
from onnx import helper, numpy_helper
from onnx.helper import make_node as node
from onnx.helper import make_tensor_value_info as tensor

OUTPUT = Path(__file__).parents[2] / "onnx/src/test/resources/graphs"
TYPES = {
    "bool": T.BOOL, "uint8": T.UINT8, "int8": T.INT8, "int16": T.INT16, "int32": T.INT32, "int64": T.INT64,
    "float16": T.FLOAT16, "bfloat16": T.BFLOAT16, "float32": T.FLOAT, "float64": T.DOUBLE,
}


def model(nodes: list, inputs: list, outputs: list, **weights: np.ndarray) -> onnx.ModelProto:
    constants = [numpy_helper.from_array(value, name) for name, value in weights.items()]
    graph = helper.make_graph(nodes, "graph", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def dense() -> onnx.ModelProto:
    return model(
        [node("MatMul", ["x", "w"], ["p"]), node("Add", ["p", "b"], ["y"])],
        [tensor("x", T.FLOAT, ["batch", 3])],
        [tensor("y", T.FLOAT, ["batch", 2])],
        w=np.arange(6, dtype=np.float32).reshape(3, 2),
        b=np.array([10, 20], np.float32),
    )


def loop() -> onnx.ModelProto:
    """Counts to n, one pass at a time."""
    body = helper.make_graph(
        [node("Identity", ["go"], ["on"]), node("Add", ["before", "one"], ["after"])],
        "body",
        [tensor("pass", T.INT64, []), tensor("go", T.BOOL, []), tensor("before", T.INT64, [])],
        [tensor("on", T.BOOL, []), tensor("after", T.INT64, [])],
    )
    return model(
        [node("Loop", ["n", "true", "zero"], ["count"], body=body)],
        [tensor("n", T.INT64, [])],
        [tensor("count", T.INT64, [])],
        true=np.array(True), zero=np.array(0), one=np.array(1),
    )


def main() -> None:
    free = [tensor("a", T.FLOAT, None), tensor("b", T.FLOAT, None)]
    graphs = {
        "dense": dense(),
        "loop": loop(),
        "add": model([node("Add", ["a", "b"], ["sum"])], free, [tensor("sum", T.FLOAT, None)]),
        "unknown-operator": model([node("Teleport", ["a", "b"], ["sum"])], free, [tensor("sum", T.FLOAT, None)]),
        "types": model(
            [node("Concat", [name, name], [f"{name} twice"], axis=0) for name in TYPES],
            [tensor(name, code, ["n"]) for name, code in TYPES.items()],
            [tensor(f"{name} twice", code, ["m"]) for name, code in TYPES.items()],
        ),
        "aliases": model(
            [node("Identity", ["x"], ["same"]), node("Reshape", ["same", "flat"], ["view"])],
            [tensor("x", T.FLOAT, ["n"])],
            [tensor(name, T.FLOAT, ["n"]) for name in ("x", "same", "view", "weight")],
            flat=np.array([-1]), weight=np.array([7, 8], np.float32),
        ),
        "fill": model(
            [node("ConstantOfShape", ["shape"], ["zeros"]), node("ReduceSum", ["zeros"], ["sum"], keepdims=0)],
            [tensor("shape", T.INT64, [1])],
            [tensor("sum", T.FLOAT, [])],
        ),
        "string-output": model(
            [node("Cast", ["x"], ["text"], to=T.STRING), node("Neg", ["x"], ["minus"])],
            [tensor("x", T.FLOAT, ["n"])],
            [tensor("text", T.STRING, ["n"]), tensor("minus", T.FLOAT, ["n"])],
        ),
        "string-input": model(
            [node("Identity", ["text"], ["same"])], [tensor("text", T.STRING, ["n"])], [tensor("same", T.STRING, ["n"])]
        ),
    }
    OUTPUT.mkdir(parents=True, exist_ok=True)
    for name, graph in graphs.items():
        onnx.save(graph, OUTPUT / f"{name}.onnx")
    (OUTPUT / "weights.bin").unlink(missing_ok=True)
    onnx.save(dense(), OUTPUT / "external.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)


if __name__ == "__main__":
    main()
