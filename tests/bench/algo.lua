-- kiln.algo on the cases of algo_cases.lua, beside the faster of PyTorch and CuPy on a GPU, and the
-- fastest of NumPy, SciPy and OpenCV on a CPU. A figure is the median wall time of single calls, each
-- from an idle device until it is idle again. Kiln runs before and after the peers. New buffers are
-- left to the garbage collector, as a script would leave them.
-- KILN_BENCH_KINDS picks kinds, as in "sum matmul", and KILN_BENCH_SEED other shapes and types.
local CASES = require "bench.algo_cases"
local Process = require "kiln.util.process"
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local json = require "dkjson"
local kiln = require "kiln"
local measure = require "bench.measure"
local tables = require "kiln.util.tables"

local SEED = math.tointeger(os.getenv "KILN_BENCH_SEED" or 1)
local KINDS = os.getenv "KILN_BENCH_KINDS"
local LEAST_ROUNDS, MOST_ROUNDS, SECONDS, WARM_UP_SECONDS = 3, 100, 0.03, 0.005 -- As in algo_peers.py.
local LEAST_ON_CPU = 100000
local INTEGER_RANGE = 100 -- Likewise.
local is_gpu = kiln.device().type == "gpu"
local TARGETS = is_gpu and { median = 1, worst = 2 } or { median = 0.7, worst = 1.5 }

local function is_real(case)
   return case.type:find "^float" or case.type:find "^double"
end

local streams = 0

-- Reals from 0 to 1, or integers below the number of bins.
local function numbers(case, ...)
   local shape = ... and { ... } or case.shape
   local buffer = kiln.buffer(case.type, table.unpack(shape))
   streams = streams + 1
   local options = { seed = SEED, stream = streams }
   if case.content == "equal" then
      buffer:fill(7)
      return buffer
   elseif is_real(case) then
      return algo.random(buffer, options)
   end
   options.max = case[1] == "sort" and (1 << 31) - 1 or (case.bins or INTEGER_RANGE) - 1
   local words <close> = kiln.buffer("int" .. case.type:match "%d*$", table.unpack(shape))
   return algo.convert(algo.random(words, options), { into = buffer })
end

-- Each gives the function to time with its arguments, and in `prepare` what must precede it.
local WORK = {}

for _, name in ipairs { "sum", "min", "max", "argmin", "argmax", "transpose", "iota" } do
   WORK[name] = function(case)
      return { algo[name], numbers(case) }
   end
end

function WORK.dot(case)
   return { algo.dot, numbers(case), numbers(case) }
end

function WORK.reduce(case)
   return { algo.reduce, numbers(case), case.code, case.identity }
end

function WORK.scan(case)
   return { algo.scan, numbers(case), { into = numbers(case) } }
end

local function inputs(case)
   return { x = numbers(case), y = case.code:find "y" and numbers(case) or nil }
end

function WORK.map(case)
   return { algo.map, case.type, case.code, inputs(case) }
end

function WORK.fused(case)
   return { algo[case.call], case.code, inputs(case) }
end

function WORK.convert(case)
   return { algo.convert, numbers(case), case.to }
end

function WORK.compact(case)
   local limit = is_real(case) and case.kept or math.floor(case.kept * INTEGER_RANGE)
   return { algo.compact, numbers(case), "x < " .. limit }
end

function WORK.histogram(case)
   return { algo.histogram, numbers(case), case.bins, is_real(case) and { min = 0, max = 1 } or {} }
end

function WORK.random(case)
   return { algo.random, numbers(case), { distribution = case.distribution, max = case.max } }
end

function WORK.matmul(case)
   local rows, inner, columns = table.unpack(case.shape)
   return { algo.matmul, numbers(case, inner, rows), numbers(case, columns, inner) }
end

function WORK.sort(case)
   local unsorted, keys = numbers(case), numbers(case)
   local work = { algo.sort, keys, case.values and kiln.buffer("int", #keys) or nil }
   function work.prepare()
      keys:copy_from(unsorted)
   end
   return work
end

function WORK.fft(case)
   return { algo.fft, numbers(case), { rows = case.rows, into = numbers(case) } }
end

function WORK.rfft(case)
   return { algo.rfft, numbers(case), { rows = case.rows } }
end

function WORK.irfft(case)
   local options = { rows = case.rows, width = case.shape[1] }
   return { algo.irfft, algo.rfft(numbers(case), { rows = case.rows }), options }
end

function WORK.blur(case)
   return { algo.blur, numbers(case), case.deviation, { into = numbers(case) } }
end

local function time_once(work)
   if work.prepare then
      work.prepare()
   end
   kiln.finish()
   local start = kiln.now()
   if type(work[1](table.unpack(work, 2))) ~= "number" then -- For a number it has waited already.
      kiln.finish()
   end
   return kiln.now() - start
end

local function time(samples, work)
   time_once(work)
   local warm, spent = 0, 0
   while warm < WARM_UP_SECONDS do
      warm = warm + time_once(work)
   end
   for round = 1, MOST_ROUNDS do
      samples[#samples + 1] = time_once(work)
      spent = spent + samples[#samples]
      if round >= LEAST_ROUNDS and spent > SECONDS then
         break
      end
   end
end

local function draw_case(row, shape)
   local case, types = tables.copy(row), {}
   for name in row.types:gmatch "%S+" do
      types[#types + 1] = name
   end
   case.kind, case.type, case.shape = row[1], types[math.random(#types)], {}
   local elements = 1
   for side in shape:gmatch "[^x]+" do
      local scale = (row.exact or tonumber(side) <= 8) and 1 or 0.75 + math.random() / 2
      table.insert(case.shape, math.floor(side * scale))
      elements = elements * case.shape[#case.shape]
   end
   if case.kind == "matmul" then
      local rows, inner, columns = table.unpack(case.shape)
      elements = (rows + columns) * inner + rows * columns
   end
   return (is_gpu or elements >= LEAST_ON_CPU) and case or nil
end

local function draw_cases()
   local cases = {}
   for index, row in ipairs(CASES) do
      math.randomseed(SEED, index)
      if not KINDS or KINDS:find("%f[%w]" .. row[1] .. "%f[%W]") then
         for shape in (row.shapes .. " " .. (is_gpu and row.large or "")):gmatch "%S+" do
            cases[#cases + 1] = draw_case(row, shape)
         end
      end
   end
   return cases
end

local DETAILS = "call to kept bins content distribution max values rows deviation"

local function describe(case)
   local details = { case.code }
   for name in DETAILS:gmatch "%S+" do
      details[#details + 1] = case[name] and ("%s=%s"):format(name, case[name])
   end
   local shape = table.concat(case.shape, "x")
   return ("%s %s %s %s"):format(case.kind, case.type, shape, table.concat(details, " "))
end

-- Debian's NumPy has a slow BLAS, so a CPU's peers come from PyPI.
local function find_python()
   local given = os.getenv "KILN_BENCH_PYTHON"
   if given or is_gpu then
      return given or "python3"
   end
   local box, venv = Sandbox.new(), Sandbox.ROOT .. "/build-algo-peers"
   local python = venv .. "/bin/python"
   if box:run({ python, "-c", "import cv2, scipy" }).status ~= 0 then
      measure.run(box, { "/usr/bin/python3", "-m", "venv", venv })
      measure.run(box, { python, "-m", "pip", "install", "scipy", "opencv-python-headless" })
   end
   return python
end

local function read_line(peers)
   local line = ""
   while not line:find "\n" do
      assert(not peers:wait(0.005), "the peers have ended")
      line = line .. (peers:read() or "")
   end
   peers:signal "stop" -- Their idle threads would spin on the cores that Kiln needs.
   return line
end

-- The fastest peer's name and time.
local function ask(peers, case)
   peers:signal "continue"
   assert(peers:write(json.encode(case) .. "\n"))
   local name, seconds = read_line(peers):match "(%S+) (%S+)"
   return name, tonumber(seconds)
end

local function summarize(name, results, targets)
   local ratios, worst, misses = {}, results[1], 0
   for i, result in ipairs(results) do
      ratios[i], worst = result.ratio, result.ratio > worst.ratio and result or worst
      misses = misses + (result.ratio > targets.worst and 1 or 0)
   end
   if worst then
      local median = measure.median(ratios)
      measure.row(name .. ", median", "%.2fx (target %gx)", median, targets.median)
      measure.row(name .. ", worst", "%.2fx: %s", worst.ratio, worst.name)
      measure.row(("%s, over %gx"):format(name, targets.worst), "%d of %d", misses, #results)
   end
end

return function()
   local command = { find_python(), Sandbox.ROOT .. "/tests/bench/algo_peers.py" }
   table.move({ is_gpu and "gpu" or "cpu", tostring(SEED) }, 1, 2, 3, command)
   local peers <close> = assert(Process.start(command, { takes_input = true, pipes_output = true }))
   io.write("  seed ", SEED, ", beside ", read_line(peers))
   local plain, fused = {}, {}
   for _, case in ipairs(draw_cases()) do
      collectgarbage()
      local work, samples = WORK[case.kind](case), {}
      time(samples, work)
      local peer, theirs = ask(peers, case)
      time(samples, work)
      local ours, name = measure.median(samples), describe(case)
      table.insert(case.kind == "fused" and fused or plain, { name = name, ratio = ours / theirs })
      local format = "  %-56s %9.3f ms  %-7s %9.3f ms %8.2fx"
      print(format:format(name, ours * 1e3, peer, theirs * 1e3, ours / theirs))
   end
   summarize("algo", plain, TARGETS)
   summarize("fused", fused, { median = 0.5, worst = 0.5 })
end
