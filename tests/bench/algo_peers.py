"""The peers of algo.lua, timed as it times Kiln: algo_peers.py PEER WORK=SIZE..."""
import ctypes
import sys
import time

import numpy as np

WARM_UP, ROUNDS = 3, 15
generator = np.random.default_rng(1)


def report(work, call, finish, prepare=lambda: None, rounds=ROUNDS):
    for turn in range(-min(WARM_UP, rounds // 3), rounds):
        prepare()
        finish()
        start = time.perf_counter()
        call()
        if work != "sum":  # Fetching its result has waited already.
            finish()
        seconds = time.perf_counter() - start
        if turn >= 0:
            print(work, seconds)


def cuda(work, size):
    import cupy
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    finish = torch.cuda.synchronize
    if work == "sort":
        unsorted = cupy.asarray(generator.integers(0, 2**32, size, np.uint32))
        keys = unsorted.copy()
        return report(work, keys.sort, finish, lambda: cupy.copyto(keys, unsorted))
    shape = (size, size) if work == "matmul" else (size,)
    a, b, out = (torch.rand(shape, device="cuda") for _ in range(3))
    calls = {
        "sum": lambda: a.sum().item(),
        "scan": lambda: torch.cumsum(a, 0, out=out),
        "matmul": lambda: torch.matmul(a, b, out=out),
    }
    report(work, calls[work], finish)


def pyopencl(work, size):
    import pyopencl as cl
    from pyopencl import algorithm, array, scan

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    numbers = array.to_device(queue, generator.integers(0, 2**32, size, np.uint32))
    if work == "sum":
        report(work, lambda: array.sum(numbers).get(), queue.finish)
    elif work == "scan":
        kernel = scan.InclusiveScanKernel(context, np.uint32, "a + b", "0")
        out = array.empty_like(numbers)
        report(work, lambda: kernel(numbers, out), queue.finish)
    else:
        sort = algorithm.RadixSort(context, "uint *keys", "keys[i]", ["keys"])
        report(work, lambda: sort(numbers, key_bits=32), queue.finish, rounds=3)


def clblast(work, size):
    """Through ctypes, so that it needs no PyOpenCL."""
    cl, blas = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL("libclblast.so.1")
    handle, word = ctypes.c_void_p, ctypes.c_size_t
    all_devices, copy_host_pointer, row_major, untransposed = word(0xFFFFFFFF), word(32), 101, 111

    def create(function, *arguments):
        function.restype = handle
        made = handle(function(*arguments, None))
        assert made, function.__name__
        return made

    platform, device = handle(), handle()
    cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
    cl.clGetDeviceIDs(platform, all_devices, 1, ctypes.byref(device), None)
    context = create(cl.clCreateContext, None, 1, ctypes.byref(device), None, None)
    queue = create(cl.clCreateCommandQueue, context, device, word(0))

    def matrix():
        numbers = generator.random(size * size, np.float32)
        content = word(numbers.nbytes), handle(numbers.ctypes.data)
        return create(cl.clCreateBuffer, context, copy_host_pointer, *content), word(0), word(size)

    arguments = (row_major, untransposed, untransposed, *[word(size)] * 3, ctypes.c_float(1))
    arguments += (*matrix(), *matrix(), ctypes.c_float(0), *matrix(), ctypes.byref(queue), None)

    def multiply():
        assert blas.CLBlastSgemm(*arguments) == 0

    report(work, multiply, lambda: cl.clFinish(queue))


peer = {"CUDA": cuda, "PyOpenCL": pyopencl, "CLBlast": clblast}[sys.argv[1]]
for case in sys.argv[2:]:
    name, amount = case.split("=")
    peer(name, int(amount))
