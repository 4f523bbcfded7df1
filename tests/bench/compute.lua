-- Benchmarks that need no window. Contenders take turns, so that drift touches them alike.
local Sandbox = require "support.sandbox"
local kiln = require "kiln"
local measure = require "bench.measure"

local benches, median, row = {}, measure.median, measure.row
local PLAIN, PYTHON = measure.tool "plain", os.getenv "KILN_BENCH_PYTHON" or "/usr/bin/python3"

local SAXPY = [=[
   local kiln = require "kiln"
   local saxpy = kiln.compile([[kernel void saxpy(float a, global const float *x, global float *y, int n) {
      int i = get_global_id(0); if (i < n) y[i] += a * x[i]; }]]).saxpy
]=]

local PY_SAXPY = [[
import time, numpy as np, pyopencl as cl, pyopencl.array as arrays
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
saxpy = cl.Program(context, """kernel void saxpy(float a, global const float *x, global float *y, int n) {
   int i = get_global_id(0); if (i < n) y[i] += a * x[i]; }""").build().saxpy
saxpy.set_scalar_arg_dtypes([np.float32, None, None, np.int32])
]]

local has_python = Sandbox.new():run({ PYTHON, "-c", "import pyopencl" }).status == 0

-- Kiln's samples, then C's, then PyOpenCL's if there is a script for it.
local function contest(files, plain_arguments, rounds)
   local sandbox, samples = Sandbox.new(files), { {}, {}, {} }
   for _ = 1, rounds do
      measure.run(sandbox, { Sandbox.KILN, "run", "main.lua" }, samples[1])
      measure.run(sandbox, { PLAIN, table.unpack(plain_arguments) }, samples[2])
      if has_python and files["main.py"] then
         measure.run(sandbox, { PYTHON, "main.py" }, samples[3])
      end
   end
   return table.unpack(samples)
end

function benches.start()
   local sandbox = Sandbox.new {
      ["main.lua"] = SAXPY .. [[
         local x, y = kiln.buffer("float", { 1, 2, 3 }), kiln.buffer("float", 3)
         saxpy(3, 2, x, y, 3)
         print(table.unpack(y:read()))]],
      ["main.py"] = PY_SAXPY
         .. [[
x, y = arrays.to_device(queue, np.float32([1, 2, 3])), arrays.to_device(queue, np.float32([0, 0, 0]))
saxpy(queue, (3,), None, 2, x.data, y.data, 3)
print(*y.get(), sep="\t", flush=True)]],
   }
   local commands = {
      { Sandbox.KILN, "run", "main.lua" },
      { PLAIN, "start" },
      has_python and { PYTHON, "main.py" } or nil,
   }
   local times = { {}, {}, {} }
   for round = -2, 15 do
      for i, command in ipairs(commands) do
         local start = kiln.now()
         local pipe <close> = assert(io.popen(sandbox:command_line(command)))
         assert(pipe:read "l" == "2.0\t4.0\t6.0")
         times[i][math.max(round, 1)] = kiln.now() - start
      end
   end
   local ours, plain = median(times[1]), median(times[2])
   row(
      "warm start to first result",
      "%.1f ms, C %.1f ms: %.2fx (target 1.15x)",
      ours * 1e3,
      plain * 1e3,
      ours / plain
   )
   if has_python then
      row("  PyOpenCL", "%.1f ms: %.2fx", median(times[3]) * 1e3, median(times[3]) / plain)
   end
end

function benches.launch()
   local ours, plain, python = contest({
      ["main.lua"] = SAXPY
         .. [[
         local x, y = kiln.buffer("float", 64), kiln.buffer("float", 64)
         local forms = {
            positional = function() for i = 1, 5000 do saxpy(64, i, x, y, 64) end end,
            named = function() for i = 1, 5000 do saxpy { 64, a = i, x = x, y = y, n = 64 } end end,
         }
         for name, form in pairs(forms) do
            for round = 0, 20 do
               local start = kiln.now()
               form()
               kiln.finish()
               if round > 0 then print(name, (kiln.now() - start) / 5000) end
            end
         end
         collectgarbage "stop"
         forms.positional()
         local before = collectgarbage "count"
         forms.positional()
         print("garbage", (collectgarbage "count" - before) * 1024)]],
      ["main.py"] = PY_SAXPY .. [[
x, y = (arrays.zeros(queue, 64, np.float32).data for _ in range(2))
for round in range(6):
    start = time.monotonic()
    for i in range(5000):
        saxpy(queue, (64,), None, i, x, y, 64)
    queue.finish()
    if round > 0: print("positional", (time.monotonic() - start) / 5000)]],
   }, { "launch" }, 5)
   local c = median(plain.positional)
   for _, form in ipairs { { "positional", 1.05 }, { "named", 1.15 } } do
      local time = median(ours[form[1]])
      row(
         form[1] .. " launch",
         "%.2f us, C %.2f us: %.3fx (GPU target %.2fx)",
         time * 1e6,
         c * 1e6,
         time / c,
         form[2]
      )
   end
   row("  Lua bytes in 5000 positional", "%.0f (target 0)", median(ours.garbage))
   if has_python then
      row(
         "  PyOpenCL",
         "%.2f us: %.2fx",
         median(python.positional) * 1e6,
         median(python.positional) / c
      )
   end
end

local function rate_row(name, gibibytes, ours, plain, python)
   local format = "%.2f GiB/s, C %.2f: %.0f%% (target 95%%)"
   local peer = python and (", PyOpenCL %.2f"):format(gibibytes / median(python)) or ""
   row(
      name,
      format .. "%s",
      gibibytes / median(ours),
      gibibytes / median(plain),
      100 * median(plain) / median(ours),
      peer
   )
end

function benches.transfer()
   local ours, plain, python = contest({
      ["main.lua"] = [[
         local kiln = require "kiln"
         local size = 256 << 20
         local buffer, pinned, text = kiln.buffer("uchar", size), kiln.staging("uchar", size), ("x"):rep(size)
         for round = 0, 7 do
            local start = kiln.now()
            buffer:write(pinned)
            local written = kiln.now()
            buffer:read { into = pinned }
            local read = kiln.now()
            buffer:write(text)
            if round > 0 then
               print(("write %.9g\nread %.9g\nstring %.9g"):format(written - start, read - written, kiln.now() - read))
            end
         end]],
      ["main.py"] = PY_SAXPY .. [[
plain = np.ones(256 << 20, np.uint8)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, plain.size)
for round in range(8):
    start = time.monotonic()
    cl.enqueue_copy(queue, buffer, plain)
    if round > 0: print("string", time.monotonic() - start)]],
   }, { "transfer" }, 4)
   rate_row("write 256 MiB from staging", 0.25, ours.write, plain.write)
   rate_row("read 256 MiB into staging", 0.25, ours.read, plain.read)
   rate_row("write 256 MiB from a string", 0.25, ours.string, plain.string, python.string)
end

local PEAK = [[
   local function peak()
      return io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)" / 1024
   end
]]

function benches.npy()
   local path = Sandbox.new():path "big.npy"
   do
      local big <close> = kiln.buffer("float", 1 << 28)
      big:save(path)
   end
   local ours, plain, python = contest({
      ["main.lua"] = PEAK .. ([[
         local kiln = require "kiln"
         kiln.buffer("float", 1):read()
         local before, start = peak(), kiln.now()
         assert(#kiln.load %q == 1 << 28)
         kiln.finish()
         print("load", kiln.now() - start)
         print("peak", peak() - before)]]):format(path),
      ["main.py"] = PY_SAXPY .. ([[
start = time.monotonic()
arrays.to_device(queue, np.load(%q))
print("load", time.monotonic() - start)]]):format(path),
   }, { "npy", path }, 7)
   os.remove(path)
   rate_row("load a 1 GiB .npy", 1, ours.load, plain.load, python.load)
   row("  growth of peak host memory", "%.0f MiB (a CPU's buffer is 1024 of it)", median(ours.peak))
end

function benches.allocation()
   local sandbox = Sandbox.new {
      ["main.lua"] = PEAK .. [[
         local kiln, native, most = require "kiln", require "kiln.native", 0
         for _ = 1, 2000 do
            kiln.buffer("uchar", 64 << 20)
            most = math.max(most, native.memory.total_bytes())
         end
         kiln.finish()
         print("host", peak())
         print("buffers", most / (1 << 20))]],
   }
   local peaks = measure.run(sandbox, { Sandbox.KILN, "run", "main.lua" })
   row(
      "2000 unreleased 64 MiB buffers",
      "peak %.0f MiB on the host, %.0f MiB in buffers (target 2048)",
      peaks.host[1],
      peaks.buffers[1]
   )
end

return benches
