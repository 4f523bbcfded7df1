"""For media.lua. Writes the files, or given a file and a library, times that."""
import ctypes as c
import ctypes.util
import os
import sys
import time

os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"
import cv2
import numpy as np

cv2.setNumThreads(1)


def write_files():
    noise = np.random.default_rng(1).random((270, 480, 4), "f4")
    floats = cv2.resize(noise, (3840, 2160), interpolation=cv2.INTER_CUBIC).clip(0, 1)
    for name in "a.png", "a.jpg", "a.tif", "a.bmp":
        cv2.imwrite(name, (floats * 255).astype("u1"))
    cv2.imwrite("a.webp", (floats[..., :3] * 255).astype("u1"), [cv2.IMWRITE_WEBP_QUALITY, 80])
    cv2.imwrite("a.exr", floats, [cv2.IMWRITE_EXR_TYPE, cv2.IMWRITE_EXR_TYPE_HALF])

    side = 500
    y, x = np.mgrid[:side, :side].reshape(2, -1)
    corner = (y * side + x)[(x < side - 1) & (y < side - 1)]
    faces = (corner[:, None] + [0, 1, side, 1, side + 1, side]).reshape(-1, 3)
    with open("a.obj", "w") as file:
        np.savetxt(file, np.c_[x, np.sin(x * 0.1) * np.cos(y * 0.1), y], "v %g %g %g")
        np.savetxt(file, faces + 1, "f %d %d %d")
    for name, kind in ("a.ply", "plyb"), ("a.stl", "stlb"), ("a.glb", "glb2"):
        assimp = c.CDLL(ctypes.util.find_library("assimp"))
        assimp.aiImportFile.restype = c.c_void_p
        scene = c.c_void_p(assimp.aiImportFile(b"a.obj", JOIN))
        assert assimp.aiExportScene(scene, kind.encode(), name.encode(), 0) == 0


JOIN, TRIANGULATE, TRANSFORM, FLIP_UV = 0x2, 0x8, 0x100, 0x800000


def read_mesh(assimp, path):
    steps = {"glb": TRANSFORM, "ply": 0}.get(path[-3:], JOIN)
    assimp.aiImportFile.restype = c.c_void_p
    assert assimp.aiImportFile(path.encode(), steps | TRIANGULATE | FLIP_UV)


def read_webp(webp, path):
    content = open(path, "rb").read()
    webp.WebPDecodeRGBA.restype = c.c_void_p
    assert webp.WebPDecodeRGBA(content, c.c_size_t(len(content)), None, None)


def read_tiff(tiff, path):
    tiff.TIFFOpen.restype = c.c_void_p
    file = c.c_void_p(tiff.TIFFOpen(path.encode(), b"r"))
    strips = np.empty((tiff.TIFFNumberOfStrips(file), tiff.TIFFStripSize(file)), "u1")
    for i, strip in enumerate(strips):
        assert tiff.TIFFReadEncodedStrip(file, i, c.c_void_p(strip.ctypes.data), c.c_long(-1)) > 0


def time_library(path, name):
    library = name != "OpenCV" and c.CDLL(ctypes.util.find_library(name))
    read = {"assimp": read_mesh, "webp": read_webp, "tiff": read_tiff}.get(name)
    start = time.perf_counter()
    if read:
        read(library, path)
    else:
        assert cv2.imread(path, cv2.IMREAD_UNCHANGED) is not None
    print("seconds", time.perf_counter() - start)


time_library(*sys.argv[1:]) if sys.argv[1:] else write_files()
