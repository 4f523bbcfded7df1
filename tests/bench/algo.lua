-- kiln.algo beside its peers: PyTorch and CuPy on NVIDIA's GPUs, PyOpenCL elsewhere, and CLBlast.
-- Every figure is the median wall time of single calls, each from an idle device until the device
-- is idle again, or until a sum has reached the script. Kiln runs before and after the peer.
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local kiln = require "kiln"
local measure = require "bench.measure"

local benches = {}

local PEERS = Sandbox.ROOT .. "/tests/bench/algo_peers.py"
local WARM_UP, ROUNDS = 3, 15 -- As in algo_peers.py.
local is_gpu = kiln.device().type == "gpu"

local function random_numbers(type, width, height)
   local bits = "((ulong)i * i * 0x9E3779B97F4A7C15ul + (ulong)i * 0xD1B54A32D192ED03ul) >> 32"
   return algo.map(
      kiln.buffer(type, width, height),
      type == "float" and ("(%s) * 0x1p-32f"):format(bits) or bits
   )
end

-- Each gives the call to time, and what must precede it.
local WORK = {}

function WORK.sum(type, size)
   local numbers = random_numbers(type, size)
   return function()
      algo.sum(numbers)
   end
end

function WORK.scan(type, size)
   local numbers, options = random_numbers(type, size), { into = kiln.buffer(type, size) }
   return function()
      algo.scan(numbers, options)
      kiln.finish()
   end
end

function WORK.sort(type, size)
   local unsorted, keys = random_numbers(type, size), kiln.buffer(type, size)
   return function()
      algo.sort(keys)
      kiln.finish()
   end, function()
      keys:copy_from(unsorted)
   end
end

function WORK.matmul(type, size)
   local a, b = random_numbers(type, size, size), random_numbers(type, size, size)
   local options = { into = kiln.buffer(type, size, size) }
   return function()
      algo.matmul(a, b, options)
      kiln.finish()
   end
end

local function time(samples, call, prepare)
   for round = 1 - WARM_UP, ROUNDS do
      if prepare then
         prepare()
      end
      kiln.finish()
      local start = kiln.now()
      call()
      samples[#samples + 1] = round > 0 and kiln.now() - start or nil
   end
end

-- The peer's samples by work, from the first Python that has its modules.
local function ask_peer(peer, cases)
   local sandbox = Sandbox.new()
   for _, python in ipairs { os.getenv "KILN_BENCH_PYTHON" or "/usr/bin/python3", "python3" } do
      local command = { python, PEERS, peer }
      for _, case in ipairs(cases) do
         command[#command + 1] = ("%s=%d"):format(case.work, case.size)
      end
      local result = sandbox:run(command)
      if result.status == 0 then
         return measure.collect(result.stdout)
      end
      assert(
         result.status == 127
            or result.stderr:find "No module named"
            or result.stderr:find "cannot open shared",
         result.stderr
      )
   end
   return {}
end

local function contest(peer, cases)
   local samples, theirs = {}, nil
   for turn = 1, 2 do
      for i, case in ipairs(cases) do
         samples[i] = samples[i] or {}
         time(samples[i], WORK[case.work](case.type, case.size))
      end
      theirs = turn == 1 and ask_peer(peer, cases) or theirs
   end
   for i, case in ipairs(cases) do
      local ours, other =
         measure.median(samples[i]), theirs[case.work] and measure.median(theirs[case.work])
      local size = case.work == "matmul" and ("%d x %d"):format(case.size, case.size)
         or ("2^%d"):format(math.log(case.size, 2))
      local verdict = not other and ("%s is not installed"):format(case.name or peer)
         or ("%s %.3f ms: "):format(case.name or peer, other * 1e3)
            .. (
               case.faster and ("%.1fx faster (target %gx)"):format(other / ours, case.faster)
               or ("%.2fx its time"):format(ours / other)
                  .. (case.most and (" (target %gx)"):format(case.most) or "")
            )
      measure.row(
         ("%s of %s %ss"):format(case.work, size, case.type),
         "%.3f ms, %s",
         ours * 1e3,
         verdict
      )
   end
end

function benches.algo()
   if is_gpu then
      contest("CUDA", {
         { work = "sum", type = "float", size = 1 << 26, name = "PyTorch", most = 1.15 },
         { work = "scan", type = "float", size = 1 << 26, name = "PyTorch", most = 1.3 },
         { work = "sort", type = "uint", size = 1 << 26, name = "CuPy", most = 2 },
         { work = "matmul", type = "float", size = 4096, name = "PyTorch", most = 1.5 },
      })
   else
      contest("PyOpenCL", {
         { work = "sum", type = "uint", size = 1 << 22, faster = 4 },
         { work = "scan", type = "uint", size = 1 << 22, faster = 4 },
         { work = "sort", type = "uint", size = 1 << 22, faster = 25 },
      })
   end
end

function benches.matmul()
   contest("CLBlast", { { work = "matmul", type = "float", size = is_gpu and 4096 or 1024 } })
end

return benches
