"""NumPy or PyTorch as a worker of bin/bench tensor. Worker.java describes the requests."""
import functools
import importlib
import statistics
import sys
import timeit

lib = importlib.import_module(sys.argv[1])
TORCH = sys.argv[1] == "torch"
BINARY = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "less": "<", "matmul": "@"}
UNARY = {name: f"lib.{name}({{}})" for name in ["abs", "exp", "log", "tanh", "sin"]}
UNARY.update(sum="{}.sum()", sum0="{}.sum(0)", max="{}.max()", argmax1="{}.argmax(1)")
UNARY.update(relu="lib.relu({})" if TORCH else "lib.maximum({}, 0)", softmax="lib.softmax({}, 1)" if TORCH else "softmax({})")


def softmax(x):
    result = x - x.max(1, keepdims=True)
    lib.exp(result, out=result)
    result /= result.sum(1, keepdims=True)
    return result


@functools.cache
def operands(rows, columns):
    def matrix():
        return (lib.rand(rows, columns) if TORCH else lib.random.default_rng().random((rows, columns), "float32")) + 0.5

    b = matrix()
    return {"a": matrix(), "b": b, "r": b[0] + 0, "t": b.T, "lib": lib, "softmax": softmax}


def infix(program):
    stack = []
    for word in program:
        if word in BINARY:
            right = stack.pop()
            stack.append(f"({stack.pop()} {BINARY[word]} {right})")
        else:
            stack.append(UNARY[word].format(stack.pop()) if word in UNARY else word)
    return stack.pop()


print("ready" + lib.__version__, flush=True)
for line in sys.stdin:
    milliseconds, rows, columns, *program = line.split()
    seconds = int(milliseconds) / 1000
    timer = timeit.Timer(infix(program), globals=operands(int(rows), int(columns)))
    calls = 1
    while (taken := timer.timeit(calls)) < seconds:
        calls *= 2
    calls = max(1, round(calls * seconds / taken))
    print("time", statistics.median(timer.repeat(5, calls)) / calls * 1e6, flush=True)
