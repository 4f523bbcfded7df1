"""For media.lua. Makes the files of a group of cases from a seed, and times the libraries on them.

It prints a case as JSON, times each of its peers once for every line "time" that it reads, and
goes on to the next case after any other line.
"""
import ctypes as c
import ctypes.util
import json
import os
import subprocess
import sys
import time

os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"
import cv2
import numpy as np

random = np.random.default_rng(int(sys.argv[2]))
os.chdir(sys.argv[3])


def about(size):
    return int(size * random.uniform(0.8, 1.2))


def picture(content, width, channels):
    size = about(width), about(width * 9 / 16)
    coarse = random.random((size[1] // 16 + 1, size[0] // 16 + 1, channels), "f4")
    if content == "flat":
        floats = cv2.resize(coarse[::8, ::8], size, interpolation=cv2.INTER_NEAREST)
    elif content == "render":
        y, x = np.ogrid[: size[1], : size[0]]
        radius = np.hypot(x - about(size[0] / 2), y - size[1] / 2).astype("f4")[..., None]
        floats = 0.5 + 0.5 * np.cos(radius * np.float32(random.uniform(0.01, 0.1)) + 6 * coarse[0, 0])
        floats[..., 3] = 1
    else:
        floats = cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)
        floats += random.standard_normal(floats.shape, "f4") * random.uniform(0, 0.02)
    return floats.clip(0, 1)


def pictures(extensions):
    for width in 256, 1280, 3840:
        for content, channels, dtype in (
            ("photo", 1, "u1"), ("photo", 3, "u1"), ("photo", 4, "u1"), ("flat", 4, "u1"),
            ("render", 4, "u1"), ("photo", 4, "u2"), ("photo", 4, "f4"),
        ):
            if width < 3840 or dtype == "u1":
                floats = picture(content, width, channels)
                pixels = floats if dtype == "f4" else (floats * np.iinfo(dtype).max).astype(dtype)
                name = f"{content} {floats.shape[1]}x{floats.shape[0]}x{channels} {dtype}"
                for extension in extensions:
                    if extension == "png" or dtype != "u2":
                        yield f"{extension} {name}", "a." + extension, pixels


def load_pictures():
    from PIL import Image

    for name, path, pixels in pictures(["png", "jpg"]):
        if pixels.dtype != "f4":
            cv2.imwrite(path, pixels)
            peers = {"OpenCV": lambda: cv2.imread(path, cv2.IMREAD_UNCHANGED)}
            if pixels.dtype == "u1":  # Pillow drops the low bytes of RGBA.
                peers["Pillow"] = lambda: Image.open(path).load()
            yield dict(name=name, load=path, type="uchar" if pixels.ndim == 2 else None), peers


def save_pictures():
    from PIL import Image

    for name, path, pixels in pictures(["png", "jpg"]):
        is_colour, is_jpeg = pixels.ndim == 3, path == "a.jpg"
        np.save("a.npy", pixels)
        order = [2, 1, 0, 3][: pixels.shape[-1]]
        bgr = np.ascontiguousarray(pixels[..., order]) if is_colour else pixels

        def whole(pixels):
            return cv2.convertScaleAbs(pixels, alpha=255) if pixels.dtype == "f4" else pixels

        def with_pillow():
            image = Image.fromarray(whole(pixels))
            image = image.convert("RGB") if is_jpeg and image.mode == "RGBA" else image
            image.save("Pillow." + path, quality=95, subsampling=0)

        # Kiln's default quality, at which it keeps all of the colour.
        options = [cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, 0x111111]
        peers = {"OpenCV": lambda: cv2.imwrite("OpenCV." + path, whole(bgr), options * is_jpeg)}
        if pixels.dtype != "u2" and (is_jpeg or pixels.size < 1e7):  # It would take seconds.
            peers["Pillow"] = with_pillow
        scalar = {"uint8": "uchar", "uint16": "ushort", "float32": "float"}[pixels.dtype.name]
        type = scalar + (str(pixels.shape[2]) if is_colour else "")
        yield dict(name=name, load="a.npy", type=type, save=path), peers


def load_arrays():
    types = dict(u1="uchar", i2="short", i4="int", f2="half", f4="float", f8="double")
    for count in 10**4, 10**6, 10**7:
        for held, wanted, lanes, order in (
            ("f8", "f4", 1, "C"), ("f8", "f4", 3, "C"), ("f8", "f4", 1, "F"), ("f4", "f8", 1, "C"),
            ("f4", "f2", 1, "C"), ("f2", "f4", 1, "C"), (">f4", "f4", 1, "C"), ("f4", "i4", 1, "C"),
            ("u1", "f4", 4, "C"), ("i2", "f4", 1, "C"), ("i8", "i4", 1, "C"), ("i4", "u1", 1, "C"),
        ):
            shape = (about(count) // lanes, lanes) if lanes > 1 else (about(count**0.5),) * 2
            np.save("a.npy", random.integers(0, 256, shape, "u1").astype(held, order))
            type = types[wanted] + (str(lanes) if lanes > 1 else "")
            name = f"{held} {order} {shape[0]}x{shape[1]} as {type}"
            peers = {"NumPy": lambda: np.load("a.npy").astype(wanted, "C")}
            yield dict(name=name, load="a.npy", type=type), peers


def load_tables():
    import pandas as pd

    for rows, columns in (100, 4), (5000, 6), (500000, 1), (100000, 8), (100, 5000):
        for format, type, dtype, separator, has_header in (
            ("%d", "int", "i4", ",", False), ("%.4f", "float", "f4", ",", True),
            ("%.18e", "double", "f8", " ", False), ("%.9g", "float", "f4", "\t", True),
        ):
            numbers = random.normal(0, 10 ** random.uniform(1, 5), (about(rows), columns))
            header = separator.join(f"x{i}" for i in range(columns)) * has_header
            np.savetxt("a.csv", numbers, format, separator, header=header, comments="")
            top = 0 if has_header else None
            peers = {
                "NumPy": lambda: np.loadtxt("a.csv", dtype, None, separator, skiprows=+has_header),
                "pandas": lambda: pd.read_csv("a.csv", sep=separator, header=top, dtype=dtype),
            }
            name = f"{len(numbers)}x{columns} {format}" + " header" * has_header
            yield dict(name=name, load="a.csv", type=type), peers


def library(name, *functions):
    loaded = c.CDLL(ctypes.util.find_library(name))
    for function in functions:
        getattr(loaded, function).restype = c.c_void_p
    return loaded


def load_other_pictures():
    webp, tiff = library("webp", "WebPDecodeRGBA"), library("tiff", "TIFFOpen")
    tiff.TIFFSetWarningHandler(None)

    def read_webp():
        content = open("a.webp", "rb").read()
        webp.WebPFree(c.c_void_p(webp.WebPDecodeRGBA(content, c.c_size_t(len(content)), 0, 0)))

    def read_tiff():
        file = c.c_void_p(tiff.TIFFOpen(b"a.tif", b"r"))
        strips = np.empty((tiff.TIFFNumberOfStrips(file), tiff.TIFFStripSize(file)), "u1")
        for i, strip in enumerate(strips):
            assert tiff.TIFFReadEncodedStrip(file, i, c.c_void_p(strip.ctypes.data), c.c_long(-1)) > 0
        tiff.TIFFClose(file)

    floats = picture("photo", 3840, 4)
    pixels = (floats * 255).astype("u1")
    for path, channels, options, peers in (
        ("a.tif", 4, [], {"libtiff": read_tiff}),
        ("a.webp", 3, [cv2.IMWRITE_WEBP_QUALITY, 80], {"libwebp": read_webp}),
        ("a.exr", 4, [cv2.IMWRITE_EXR_TYPE, cv2.IMWRITE_EXR_TYPE_HALF], None),
        ("a.bmp", 3, [], None),
        ("a.bmp", 4, [], None),
    ):
        cv2.imwrite(path, floats if path == "a.exr" else pixels[..., :channels], options)
        peers = peers or {"OpenCV": lambda: cv2.imread(path, cv2.IMREAD_UNCHANGED)}
        yield dict(name=f"{path[2:]} {pixels.shape[1]}x{len(pixels)}x{channels}", load=path), peers


# In a new process, as a program's first mesh is: a second finds the heap's pages in place.
IMPORT_MESH = """
import ctypes, sys, time
assimp, start = ctypes.CDLL(sys.argv[1]), time.perf_counter()
assert assimp.aiImportFile(sys.argv[2].encode(), int(sys.argv[3]))
print(time.perf_counter() - start)
"""


def load_meshes():
    JOIN, TRIANGULATE, TRANSFORM, FLIP_UV = 0x2, 0x8, 0x100, 0x800000
    assimp, side = library("assimp", "aiImportFile"), about(500)
    y, x = np.mgrid[:side, :side].reshape(2, -1)
    corner = (y * side + x)[(x < side - 1) & (y < side - 1)]
    faces = (corner[:, None] + [0, 1, side, 1, side + 1, side]).reshape(-1, 3)
    with open("a.obj", "w") as file:
        np.savetxt(file, np.c_[x, random.random(len(x)), y], "v %g %g %g")
        np.savetxt(file, faces + 1, "f %d %d %d")
    scene = c.c_void_p(assimp.aiImportFile(b"a.obj", JOIN))
    for kind, format, steps in (
        ("obj", None, JOIN), ("ply", b"plyb", 0), ("stl", b"stlb", JOIN), ("glb", b"glb2", TRANSFORM)
    ):
        path, steps = b"a." + kind.encode(), steps | TRIANGULATE | FLIP_UV
        assert not format or assimp.aiExportScene(scene, format, path, 0) == 0
        command = [sys.executable, "-c", IMPORT_MESH, assimp._name, path, str(steps)]
        peers = {"assimp": lambda: float(subprocess.check_output(command))}
        yield dict(name=f"{kind} {len(faces)} triangles", load=path.decode()), peers


def seconds(action):
    """An action that times itself returns that."""
    start = time.perf_counter()
    result = action()
    if isinstance(result, float):
        return result
    del result  # Kiln's time also includes releasing.
    return time.perf_counter() - start


for case, peers in globals()[sys.argv[1]]():
    print(json.dumps({key: value for key, value in case.items() if value}), flush=True)
    while input() == "time":
        print(json.dumps({name: seconds(peer) for name, peer in peers.items()}), flush=True)
print("{}", flush=True)
