"""NumPy or PyTorch as a worker of bin/bench tensor. TensorBenchmark.java describes the requests, and Case.java the words."""
import functools
import importlib
import statistics
import sys
import timeit

import numpy

lib = importlib.import_module(sys.argv[1])
TORCH = sys.argv[1] == "torch"
VALUES = numpy.load(sys.argv[2])

# X, Y and Z stand for the operands, and A for what follows the colon.
SIGNS = dict(add="+", subtract="-", multiply="*", divide="/", remainder="%", pow="**", less="<", logicalAnd="&", matmul="@")
FORMS = {name: f"(X {sign} Y)" for name, sign in SIGNS.items()}
FORMS |= {name: f"{name}(X)" for name in "abs floor sqrt exp expm1 log log1p log10 sin tan asin sinh asinh tanh".split()}
FORMS |= {name: f"X.{name}(A)" for name in "sum mean max argmax".split()}
FORMS |= dict(maximum="maximum(X, Y)", atan2="atan2(X, Y)", where="where(X, Y, Z)", countNonzero="count_nonzero(X)")
FORMS |= dict(cumulativeSum="X.cumsum(A)", argsort="X.argsort(A)", concat="concat((X, Y), A)")
FORMS |= dict(softmax="softmax(X, A)", logSoftmax="log_softmax(X, A)", logsumexp="logsumexp(X, A)", sigmoid="sigmoid(X)")
if TORCH:
    FORMS |= dict(relu="relu(X)", max="X.amax(A)", var="X.var(A, correction=0)", sort="X.sort(A)[0]", topK="X.topk(10, A)[0]")
    FORMS |= dict(take="X.index_select(A, Y)", astype="X.to(A, copy=True, memory_format=contiguous_format)")
else:
    FORMS |= dict(relu="maximum(X, 0)", var="X.var(A)", sort="sort(X, A)", topK="top_ten(X)")
    FORMS |= dict(take="X.take(Y, A)", astype="X.astype(A, order='C')")


class Composed:
    """What NumPy lacks, with no more temporary arrays than it takes."""

    def softmax(x, axis):
        result = x - x.max(axis, keepdims=True)
        numpy.exp(result, out=result)
        result /= result.sum(axis, keepdims=True)
        return result

    def logsumexp(x, axis, keepdims=False):
        largest = x.max(axis, keepdims=True)
        powers = x - largest
        result = numpy.log(numpy.exp(powers, out=powers).sum(axis, keepdims=True)) + largest
        return result if keepdims else result.squeeze(axis)

    def log_softmax(x, axis):
        return x - Composed.logsumexp(x, axis, True)

    def sigmoid(x):
        result = -x
        numpy.exp(result, out=result)
        result += 1
        return numpy.reciprocal(result, out=result)

    def top_ten(x):
        return numpy.sort(numpy.partition(x, -10)[:, -10:])


@functools.cache
def names(dtype, rows, columns):
    both = VALUES[: 2 * rows * columns].reshape(2, rows, columns)
    a, b = ((matrix * (40 if dtype.startswith("int") else 1)).astype(dtype) for matrix in both)
    arrays = dict(a=a, b=b, u=a - 1, r=b[0].copy(), c=b[:, :1].copy(), m=a < b, n=a < 1, i=both[0, 0].argsort(stable=True))
    if TORCH:
        arrays = {name: lib.from_numpy(array) for name, array in arrays.items()}
    return {**vars(lib), **({} if TORCH else vars(Composed)), **arrays, "t": arrays["b"].T}


def infix(program):
    stack = []
    for word in program:
        name, _, argument = word.partition(":")
        text = FORMS.get(name, name).replace("A", argument)
        for operand in "ZYX":
            if operand in text:
                text = text.replace(operand, stack.pop())
        stack.append(text)
    return stack.pop()


def measure(timer, seconds):
    calls = 1
    while (taken := timer.timeit(calls)) < seconds / 2:
        calls *= 2
    times = timer.repeat(5 if taken < 3 * seconds else 1, max(1, round(calls * seconds / taken)))
    return statistics.median(times) / max(1, round(calls * seconds / taken))


print("ready" + lib.__version__, flush=True)
for line in sys.stdin:
    milliseconds, dtype, rows, columns, *program = line.split()
    code, scope = infix(program), names(dtype, int(rows), int(columns))
    time = measure(timeit.Timer(code, globals=scope), int(milliseconds) / 1000)
    print("time", time * 1e6, numpy.asarray(eval(code, scope)).sum(dtype="float64"), flush=True)
