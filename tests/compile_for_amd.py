"""Compiles Kiln's kernels with AMD's compiler, which needs no GPU.

    compile_for_amd.py LIBAMD_COMGR FOLDER

FOLDER has the programs that the tests built, each with its options on the first line. Those that hold
a file of kernels/ or samples/ are compiled, and every such file must be among them. All checked programs
hold files of kernels/checks/, so of those it takes the ones with Kiln's own kernels or functions, and the
shortest for each set of files.
"""
import ctypes
import multiprocessing.pool
import pathlib
import re
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
# A GPU with 64 lanes in a wavefront and one with 32.
TARGETS = ["gfx90a", "gfx1100"]

SOURCE, LOG, OPENCL_1_2 = 1, 5, 1
# Source to bitcode with the device libraries, to an object file, to an executable.
ACTIONS = [0xF, 0x6, 0x9]
# Installing the conda package damages its precompiled header, so OpenCL C's types come from clang's.
CLANG = subprocess.check_output(["clang-15", "-print-resource-dir"]).strip()
HEADER = [b"-include", CLANG + b"/include/opencl-c-base.h", b"-Xclang", b"-fdeclare-opencl-builtins"]

comgr = ctypes.CDLL(sys.argv[1])


def call(name, *arguments):
    return getattr(comgr, "amd_comgr_" + name)(*arguments) == 0


def make(name, *arguments):
    handle = ctypes.c_uint64()
    assert call(name, *arguments, ctypes.byref(handle)), name
    return handle


def read_log(results):
    log, size = make("action_data_get_data", results, LOG, ctypes.c_size_t(0)), ctypes.c_size_t()
    call("get_data", log, ctypes.byref(size), None)
    text = ctypes.create_string_buffer(size.value + 1)
    call("get_data", log, ctypes.byref(size), text)
    return text.value.decode(errors="replace")


def compile_program(source, target):
    """Returns the compiler's log if it fails."""
    data, inputs, info = make("create_data", SOURCE), make("create_data_set"), make("create_action_info")
    call("set_data", data, ctypes.c_size_t(len(source)), source)
    call("set_data_name", data, b"program.cl")
    call("data_set_add", inputs, data)
    call("action_info_set_language", info, OPENCL_1_2)
    call("action_info_set_isa_name", info, b"amdgcn-amd-amdhsa--" + target.encode())
    call("action_info_set_logging", info, True)
    options = [b"-O3", *HEADER, *source.split(b"\n")[0].split()[1:]]
    for action in ACTIONS:
        words = (ctypes.c_char_p * len(options))(*options)
        call("action_info_set_option_list", info, words, ctypes.c_size_t(len(options)))
        results = make("create_data_set")
        if not call("do_action", action, info, inputs, results):
            return read_log(results)
        inputs, options = results, []
    return None


def compile_apart(job):
    """In a process of its own, since the compiler may crash."""
    source, target = job
    result = subprocess.run([*sys.orig_argv[:3], "--one", target], input=source, capture_output=True)
    return result.returncode and f"status {result.returncode}: {result.stderr.decode(errors='replace')}"


def marker(path):
    """The file's longest line outside the preprocessor, by which it is known after pasting."""
    lines = [line for line in path.read_bytes().splitlines() if not line.lstrip().startswith(b"#")]
    return max(lines, key=len)


def kernel_names(source):
    return set(re.findall(rb"kernel\b[^;{]*?\bvoid\s+(\w+)\s*\(", source))


def main():
    shipped = [
        path
        for folder in ("kernels", "samples")
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in (".cl", ".h")
    ]
    markers = {path: marker(path) for path in shipped}
    own_kernels = [kernel_names(path.read_bytes()) for path in shipped]
    headers = b"".join(path.read_bytes() for path in shipped if path.parent.name == "kiln")
    own_functions = re.findall(rb"^static inline .*?( \w+\()", headers, re.MULTILINE)
    sources = sorted(path.read_bytes() for path in pathlib.Path(sys.argv[2]).iterdir())
    programs = {}
    for source in sorted(sources, key=len):
        held = [name for name, line in markers.items() if line in source]
        is_checked = any(path.parent.name == "checks" for path in held)
        names = kernel_names(source)
        is_own = names and names in own_kernels or any(name in source for name in own_functions)
        if held and (not is_checked or is_own or held not in programs.values()):
            programs[source] = held
    missing = set(shipped).difference(*programs.values())
    for path in sorted(missing):
        print(f"FAIL  no test built {path.relative_to(ROOT)}")

    # A GPU never gets the kernels for CPUs, and their stacks may be too large for it.
    wanted = [source for source, held in programs.items() if not any(path.match("*_cpu.cl") for path in held)]
    jobs = [(source, TARGETS[i % len(TARGETS)]) for i, source in enumerate(wanted)]
    with multiprocessing.pool.ThreadPool() as pool:
        failures = [(job, log) for job, log in zip(jobs, pool.map(compile_apart, jobs, 1)) if log]
    for (source, target), log in failures:
        print(f"FAIL  {programs[source][-1].relative_to(ROOT)} for {target}\n{log}")
    print(f"AMD: {len(jobs) - len(failures)} of {len(jobs)} programs compile, from {len(shipped)} files")
    return bool(missing or failures)


if __name__ == "__main__":
    sys.exit(compile_program(sys.stdin.buffer.read(), sys.argv[3]) if sys.argv[2] == "--one" else main())
