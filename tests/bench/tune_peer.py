"""Kernel Tuner, with its defaults, on the matrix product that tune.lua has put in this folder."""
import kernel_tuner
import numpy
import pyopencl

a, b, product = (numpy.load(name + ".npy") for name in ("a", "b", "product"))
n = len(a)
# It takes a group's sides from parameters, so the height is one, tied to the others.
space = {"TILE": [8, 16, 32], "ROWS": [1, 2, 4, 8], "UNROLL": [1, 8], "HEIGHT": [1, 2, 4, 8, 16, 32]}
platform = [p.name for p in pyopencl.get_platforms()].index("Portable Computing Language")
results, _ = kernel_tuner.tune_kernel(
    "matmul", "matmul.cl", (n, n), [a, b, numpy.zeros_like(a), numpy.int32(n)], space,
    restrictions=["TILE == ROWS * HEIGHT"], block_size_names=["TILE", "HEIGHT"],
    grid_div_y=["TILE"], answer=[None, None, product, None], lang="OpenCL", platform=platform,
)
best = min(results, key=lambda result: result["time"])
print("winner", best["TILE"], best["ROWS"], best["UNROLL"], "of", len(results))
