"""Uses one library, as an application would, and prints its results."""
import ctypes
import sys

import numpy


def open_queue():
    import pyopencl

    open_queue.context = pyopencl.create_some_context(interactive=False)  # Intel's queues do not hold it.
    return pyopencl.CommandQueue(open_queue.context)


def pyopencl():
    from pyopencl import array

    values = array.to_device(open_queue(), numpy.arange(1000, dtype=numpy.float32))
    print(array.sum(values[8:] * 0.3).get())


def variants():
    """One source, built four times: with two headers of one name, and with two values of a macro."""
    import pyopencl

    queue = open_queue()
    code = "#include <value.h>\nkernel void k(global int *x, sampler_t unused) { *x = VALUE + EXTRA; }"
    for folder in ("one", "two"):
        for extra in (0, 10):
            kernel = pyopencl.Program(queue.context, code).build(["-I", folder, f"-DEXTRA={extra}"]).k
            x, value = pyopencl.Buffer(queue.context, 1, 4), numpy.zeros(1, numpy.int32)
            # The sampler is released before the launch, which PoCL tolerates.
            kernel.set_args(x, pyopencl.Sampler(queue.context, False, 0x1131, 0x1140))
            pyopencl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
            pyopencl.enqueue_copy(queue, value, x)
            print(value[0], end=" ")


def opencv():
    import cv2

    photo = numpy.random.default_rng(1).integers(0, 255, (70, 100, 3), dtype=numpy.uint8)
    gray = cv2.cvtColor(cv2.UMat(photo), cv2.COLOR_BGR2GRAY)
    print(cv2.bilateralFilter(gray, 5, 50, 5).get().sum())


def clblast_and_clfft():
    from pyopencl import array

    queue = open_queue()
    x, dot = (array.to_device(queue, numpy.arange(512, dtype=numpy.float32) / 7) for _ in range(2))
    handle, size = ctypes.c_void_p, ctypes.c_size_t
    queues, buffer = ctypes.byref(handle(queue.int_ptr)), handle(x.data.int_ptr)
    vector = [buffer, size(0), size(1)]
    blas = ctypes.CDLL("libclblast.so.1")
    assert blas.CLBlastSdot(size(512), handle(dot.data.int_ptr), size(0), *vector, *vector, queues, None) == 0

    fft, plan, one_dimension, forward = ctypes.CDLL("libclFFT.so.2"), size(), 1, -1
    fft.clfftSetup(None)
    fft.clfftCreateDefaultPlan(ctypes.byref(plan), handle(queue.context.int_ptr), one_dimension, (size * 1)(256))
    assert fft.clfftEnqueueTransform(plan, forward, 1, queues, 0, None, None, ctypes.byref(buffer), None, None) == 0
    print(dot.get()[0], x.get()[:4])
    fft.clfftTeardown()


globals()[sys.argv[1]]()
