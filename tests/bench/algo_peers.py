"""The peers of algo.lua, timed as it times Kiln: algo_peers.py cpu|gpu SEED

For each case that it reads as a line of JSON, it prints the fastest library and its seconds.
A library has a method for each kind that it can do, which gives the ways to do it.
"""
import json
import statistics
import sys
import time
from types import SimpleNamespace

import numpy as np

LEAST_ROUNDS, MOST_ROUNDS, SECONDS, WARM_UP_SECONDS = 3, 100, 0.03, 0.005
INTEGER_RANGE = 100
DTYPES = {"uchar": "uint8", "short": "int16", "int": "int32", "uint": "uint32", "long": "int64",
          "float": "float32", "double": "float64", "float2": "complex64", "double2": "complex128",
          "uchar4": "uint8"}


class Library:
    """What NumPy, CuPy and PyTorch spell alike. `xp` is the module."""

    def finish(self):
        pass

    def load(self, case):
        self.prepare = lambda: None
        self.case, dtype = case, DTYPES[case.type]
        self.is_real = np.dtype(dtype).kind in "fc"
        shapes = [case.shape[::-1] + [4] * (case.type == "uchar4")] * 2
        if case.kind == "matmul":
            shapes = [case.shape[:2], case.shape[1:]]
        below = 2**31 if case.kind == "sort" else getattr(case, "bins", INTEGER_RANGE)
        x, y = (self.numbers(shape, dtype, below) for shape in shapes)
        if getattr(case, "content", None) == "equal":
            x[:] = 7
        return x, y

    def evaluate(self, x, y):
        names = {name: getattr(self.xp, name) for name in "sin cos exp log tanh sqrt".split()}
        code, names = compile(self.case.code, "", "eval"), dict(names, x=x, y=y)
        return lambda: eval(code, names)

    def reduction(self, x, y):
        method = getattr(x, self.case.kind)
        return [lambda: method().item()]

    sum = min = max = argmin = argmax = reduction

    def dot(self, x, y):
        return [lambda: self.xp.dot(x, y).item()]

    def map(self, x, y):
        return [self.evaluate(x, y)]

    def fused(self, x, y):
        evaluate = self.evaluate(x, y)
        return [lambda: getattr(evaluate(), self.case.call)().item()]

    def scan(self, x, y):
        return [lambda: self.xp.cumsum(x, 0, dtype=x.dtype, out=y)]

    def compact(self, x, y):
        limit = self.case.kept if self.is_real else int(self.case.kept * INTEGER_RANGE)
        return [lambda: x[x < limit]]

    def matmul(self, x, y):
        return [lambda: x @ y]

    def transform(self, name):
        return getattr(self.xp.fft, name if hasattr(self.case, "rows") else name + "n")

    def fft(self, x, y):
        transform = self.transform(self.case.kind)
        return [lambda: transform(x)]

    rfft = fft

    def irfft(self, x, y):
        transform, spectrum = self.transform("irfft"), self.transform("rfft")(x)
        sizes = [x.shape[-1]] if hasattr(self.case, "rows") else [x.shape, list(range(x.ndim))]
        return [lambda: transform(spectrum, *sizes)]


class NumPy(Library):
    def __init__(self, seed, xp=np):
        self.xp, self.version, self.generator = xp, xp.__version__, xp.random.default_rng(seed)

    def numbers(self, shape, dtype, below):
        if self.is_real:
            return self.generator.random(shape).astype(dtype)
        return self.generator.integers(0, below, shape).astype(dtype)

    def reduce(self, x, y):
        return [lambda: getattr(np, self.case.ufunc).reduce(x).item()]

    def convert(self, x, y):
        return [lambda: x.astype(DTYPES[self.case.to])]

    def iota(self, x, y):
        return [lambda: self.xp.arange(x.size, dtype=x.dtype)]

    def histogram(self, x, y):
        if self.is_real:
            return [lambda: self.xp.histogram(x, self.case.bins, (0, 1))]
        return [lambda: self.xp.bincount(x, minlength=self.case.bins)]

    def random(self, x, y):
        if not self.is_real:
            return [lambda: self.generator.integers(0, self.case.max + 1, x.size, x.dtype)]
        is_normal = hasattr(self.case, "distribution")
        fill = self.generator.standard_normal if is_normal else self.generator.random
        return [lambda: fill(dtype=x.dtype, out=x)]

    def transpose(self, x, y):
        return [lambda: self.xp.ascontiguousarray(x.T)]

    def sort(self, x, y):
        self.prepare = lambda: self.xp.copyto(y, x)
        if not hasattr(self.case, "values"):
            return [y.sort]

        def sort_pairs():  # Stable, as Kiln's is.
            order = self.xp.argsort(y, **({"kind": "stable"} if self.xp is np else {}))
            return y[order], order

        return [sort_pairs]


class OnlyOwn(NumPy):
    """A library on NumPy's arrays, which has just the kinds that its own class defines."""


class SciPy(OnlyOwn):
    def __init__(self, seed):
        import scipy.fft
        import scipy.ndimage

        super().__init__(seed)
        self.scipy, self.version = scipy, scipy.__version__

    def transform(self, name):
        function = getattr(self.scipy.fft, super().transform(name).__name__)
        return lambda *given: function(*given, workers=-1)

    fft, rfft, irfft = Library.fft, Library.rfft, Library.irfft


class OpenCV(OnlyOwn):
    def __init__(self, seed):
        import cv2

        super().__init__(seed)
        self.cv, self.version = cv2, cv2.__version__

    def numbers(self, shape, dtype, below):  # One row, which it takes much faster than a column.
        return np.atleast_2d(super().numbers(shape, dtype, below))

    def sum(self, x, y):
        return [lambda: self.cv.sumElems(x)]

    def extremes(self, x, y):
        return [lambda: self.cv.minMaxLoc(x)]

    min = max = argmin = argmax = extremes

    def map(self, x, y):
        ways = {"exp(x)": lambda: self.cv.exp(x), "log(x)": lambda: self.cv.log(x),
                "x + y": lambda: self.cv.add(x, y), "2 * x + y": lambda: self.cv.scaleAdd(x, 2, y)}
        return [ways[self.case.code]] if self.case.code in ways else []

    def histogram(self, x, y):
        bins = self.case.bins
        span = [0, 1 if self.is_real else bins]
        takes = self.case.type in ("uchar", "float")
        return [lambda: self.cv.calcHist([x], [0], None, [bins], span)] * takes

    def random(self, x, y):
        if hasattr(self.case, "distribution"):
            return [lambda: self.cv.randn(x, 0, 1)]
        return [lambda: self.cv.randu(x, 0, getattr(self.case, "max", 0) + 1)]

    def transpose(self, x, y):
        return [lambda: self.cv.transpose(x)]

    def fft(self, x, y):
        pairs = x.view(x.real.dtype).reshape(*x.shape, 2)
        flags = self.cv.DFT_ROWS if getattr(self.case, "rows", False) else 0
        return [lambda: self.cv.dft(pairs, flags=flags)] * (x.ndim == 2)

    def blur(self, x, y):
        side, edge = 2 * int(4 * self.case.deviation + 0.5) + 1, self.cv.BORDER_REPLICATE
        return [lambda: self.cv.GaussianBlur(x, (side, side), self.case.deviation, y, 0, edge)]


class CuPy(NumPy):
    def __init__(self, seed):
        import cupy

        super().__init__(seed, cupy)
        self.finish = cupy.cuda.runtime.deviceSynchronize

    def reduce(self, x, y):
        identity = str(self.case.identity)
        kernel = self.xp.ReductionKernel("T x", "T y", "x", self.case.code, "y = a", identity)
        return [lambda: kernel(x).item()]

    def blur(self, x, y):
        from cupyx.scipy.ndimage import gaussian_filter

        deviations = [self.case.deviation] * 2 + [0] * (x.ndim - 2)
        return [lambda: gaussian_filter(x, deviations, output=y, mode="nearest")]


class PyTorch(Library):
    def __init__(self, seed):
        import torch

        torch.manual_seed(seed)
        torch.backends.cuda.matmul.allow_tf32 = False
        self.xp, self.version, self.finish = torch, torch.__version__, torch.cuda.synchronize

    def numbers(self, shape, dtype, below):
        dtype = getattr(self.xp, dtype.replace("uint32", "int32"))
        if self.is_real:
            return self.xp.rand(shape, dtype=dtype, device="cuda")
        return self.xp.randint(below, shape, dtype=dtype, device="cuda")

    def reduce(self, x, y):
        return [lambda: x.max().item()] * (self.case.ufunc == "maximum")

    def convert(self, x, y):
        dtype = getattr(self.xp, DTYPES[self.case.to])
        return [lambda: x.to(dtype)]

    def iota(self, x, y):
        return [lambda: self.xp.arange(len(x), out=x)]

    def histogram(self, x, y):
        if self.is_real:
            return [lambda: self.xp.histc(x, self.case.bins, 0, 1)]
        return [lambda: self.xp.bincount(x, minlength=self.case.bins)]

    def random(self, x, y):
        if not self.is_real:
            return [lambda: x.random_(0, self.case.max + 1)]
        return [x.normal_ if hasattr(self.case, "distribution") else x.uniform_]

    def transpose(self, x, y):
        return [lambda: x.t().contiguous()]

    def sort(self, x, y):
        return [lambda: self.xp.sort(x, stable=True)]


def time_once(library, call):
    library.prepare()
    library.finish()
    start = time.perf_counter()
    if not isinstance(call(), (int, float)):  # For a number it has waited already.
        library.finish()
    return time.perf_counter() - start


def median_seconds(library, call):
    time_once(library, call)
    warm, samples = 0, []
    while warm < WARM_UP_SECONDS:
        warm += time_once(library, call)
    while len(samples) < LEAST_ROUNDS or (len(samples) < MOST_ROUNDS and sum(samples) <= SECONDS):
        samples.append(time_once(library, call))
    return statistics.median(samples)


def timings(library, case):
    if isinstance(library, OnlyOwn):
        has_kind = case.kind in vars(type(library))
    else:
        has_kind = hasattr(library, case.kind)
    # OpenCV would convert 64-bit integers.
    if has_kind and not (isinstance(library, OpenCV) and case.type == "long"):
        for call in getattr(library, case.kind)(*library.load(case)):
            yield median_seconds(library, call), type(library).__name__


classes = (PyTorch, CuPy) if sys.argv[1] == "gpu" else (NumPy, SciPy, OpenCV)
libraries = [make(int(sys.argv[2])) for make in classes]
print(", ".join(f"{type(each).__name__} {each.version}" for each in libraries), flush=True)
for line in sys.stdin:
    request = SimpleNamespace(**json.loads(line))
    seconds, fastest = min(timing for each in libraries for timing in timings(each, request))
    print(fastest, seconds, flush=True)
