"""Writes the onnx package's operator cases to the given .npz file, as calls that NumPyCasesTest replays.

A case is taken if its graph is one operator that is a function of ours, on types that we have. Where ONNX defines an
operator otherwise than NumPy, such as the division of integers, that case is left out below.
"""

import pathlib
import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper

TYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]
SAME = [
    "Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Ceil", "Cos", "Cosh", "Erf", "Exp", "Floor", "Log",
    "Reciprocal", "Relu", "Round", "Sigmoid", "Sign", "Sin", "Sinh", "Sqrt", "Tan", "Tanh", "Add", "Equal", "Greater",
    "Less", "Where", "BitwiseAnd", "BitwiseOr", "BitwiseXor",
]  # fmt: skip
RENAMED = {
    "Sub": "subtract", "Mul": "multiply", "Neg": "negative", "IsNaN": "isnan", "MatMul": "matmul", "Det": "Linalg.det",
    "And": "logicalAnd", "Or": "logicalOr", "Xor": "logicalXor", "Not": "logicalNot", "BitwiseNot": "bitwiseInvert",
    "GreaterOrEqual": "greaterEqual", "LessOrEqual": "lessEqual",
} | {name: name[0].lower() + name[1:] for name in SAME}  # fmt: skip
REDUCTIONS = {"Sum": "sum", "Prod": "prod", "Mean": "mean", "Max": "max", "Min": "min", "LogSumExp": "logsumexp"}
arrays = {}


def listed(letter, values):
    return letter + ",".join(str(int(value)) for value in values)


def reduction(name, words, inputs, given):
    axes = inputs[1] if len(inputs) > 1 else given.get("axes", [])
    if (given.get("noop_with_empty_axes") and len(axes) == 0) or (inputs[0].size == 0 and name in ("Max", "Min")):
        return None
    if name in ("L1", "L2"):
        return ["Linalg.vectorNorm", words[0], "d" + name[1], listed("a", axes), f"z{bool(given.get('keepdims', 1))}"]
    if name in REDUCTIONS:
        return ["keepdims." * given.get("keepdims", 1) + REDUCTIONS[name], words[0], listed("a", axes)]
    return None


def call(operator, words, inputs, given):
    """The operation and its arguments, or None."""
    x, first = inputs[0], words[0]
    axis = f"i{given.get('axis', 0)}"
    match operator:
        case _ if operator in RENAMED:
            return [RENAMED[operator], *words]
        case _ if operator.startswith("Reduce"):
            return reduction(operator.removeprefix("Reduce"), words, inputs, given)
        case "Div" if x.dtype.kind == "f":
            return ["divide", *words]
        case "Pow" if x.dtype == inputs[1].dtype:
            return ["pow", *words]
        case "Mod" if not given.get("fmod"):
            return ["remainder", *words]
        case "Max" | "Min" if len(inputs) == 2:
            return [operator.lower() + "imum", *words]
        case "BitShift":
            return [f"bitwise{given['direction'].decode().title()}Shift", *words]
        case "IsInf" if not given:
            return ["isinf", first]
        case "Gelu" if not given:
            return ["gelu", first]
        case "Clip" if len(inputs) == 3:
            return ["clip", *words]
        case "ArgMax" | "ArgMin" if not given.get("select_last_index"):
            return ["keepdims." * given.get("keepdims", 1) + operator.lower(), first, axis]
        case "Softmax" | "LogSoftmax":
            return [operator[0].lower() + operator[1:], first, f"i{given.get('axis', -1)}"]
        case "CumSum" if not any(given.values()) and x.dtype.kind == "f":
            return ["cumulativeSum", first, f"i{inputs[1].item()}"]
        case "TopK" if given.get("largest", 1):
            return ["topK", first, f"l{inputs[1].item()}", f"i{given.get('axis', -1)}"]
        case "Einsum":
            return ["Tensor.einsum", "s" + given["equation"].decode().replace(" ", ""), "t" + ",".join(words)]
        case "Concat":
            return ["Tensor.concat", "T" + ",".join(words), axis]
        case "Gather" | "GatherElements":
            return ["take" if operator == "Gather" else "takeAlongAxis", *words, axis]
        case "ScatterElements" if given.get("reduction") == b"add":
            return ["scatterAdd", *words, axis]
        case "Compress" if "axis" in given and inputs[1].size == x.shape[given["axis"]]:
            return ["compress", *words, axis]
        case "Transpose":
            return ["permute", first, listed("a", given.get("perm", reversed(range(x.ndim))))]
        case "Reshape" if 0 not in inputs[1]:
            return ["reshape", first, listed("L", inputs[1])]
        case "Squeeze":
            return ["squeeze", first, listed("a", inputs[1])]
        case "Tile":
            return ["tile", first, listed("L", inputs[1])]
        case "Trilu":
            return ["triu" if given.get("upper", 1) else "tril", first, f"l{inputs[1].item() if inputs[1:] else 0}"]
        case "Pad" if len(inputs) < 4:
            mode = given.get("mode", b"constant").decode().upper()
            fill = f"d{inputs[2].item()}" if mode == "CONSTANT" else "p" + mode
            return ["pad", first, listed("L", inputs[1].reshape(2, -1).T.flat), fill]
    return None


def load(folder, kind):
    return [numpy_helper.to_array(onnx.load_tensor(file)) for file in sorted(folder.glob(f"{kind}_*.pb"))]


for folder in sorted((pathlib.Path(onnx.__file__).parent / "backend/test/data/node").iterdir()):
    graph = onnx.load(folder / "model.onnx").graph
    kinds = [value.type.tensor_type.elem_type for value in [*graph.input, *graph.output]]
    if len(graph.node) != 1 or not graph.input or not all(kinds):
        continue
    if any(helper.tensor_dtype_to_np_dtype(kind).name not in TYPES for kind in kinds):
        continue
    node = graph.node[0]
    inputs, outputs = (load(folder / "test_data_set_0", kind) for kind in ("input", "output"))
    words = [f"{folder.name}_{i}" for i in range(len(inputs))]
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    if made := call(node.op_type, words, inputs, given):
        arrays |= dict(zip(words, inputs, strict=True))
        arrays |= {" ".join(made + [f"#{i}"] * (len(outputs) > 1)): output for i, output in enumerate(outputs)}
np.savez(sys.argv[1], **arrays)
