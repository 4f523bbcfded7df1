-- The parts of lines.lua that use the device. Arguments: the job, and a number of work-items.
package.path = "tests/?.lua;" .. package.path
local kiln = require "kiln"
local measure = require "bench.measure"

local is_gpu, results = kiln.device().type == "gpu", {}

local function time(run)
   local times = {}
   for i = 0, 5 do -- The first builds.
      kiln.finish()
      local began = kiln.now()
      run()
      kiln.finish()
      times[i] = kiln.now() - began
   end
   return measure.median(times)
end

-- It includes the plain launch.
local function time_profile(run)
   return time(function()
      kiln.profile(run)
   end)
end

local JOBS = {}

function JOBS.figures()
   for i, case in ipairs(require "support.counted"(tonumber(arg[2]))) do
      results[i] = { name = case.name, field = case.field, seconds = time_profile(case.run) }
      for _, line in ipairs(kiln.profile(case.run).lines) do
         -- The first kernel's line also stores, with as many sectors.
         results[i].value = line.line == case.line and line[case.field] or results[i].value
      end
   end
end

function JOBS.times()
   for _, side in ipairs(is_gpu and { 4096 } or { 256, 2048 }) do
      for _, case in ipairs(require "support.planted"(side)) do
         local name = ("%s, %d"):format(case.kind, side)
         table.insert(
            results,
            { name = name, plain = time(case.slow), seconds = time_profile(case.slow) }
         )
      end
   end
end

function JOBS.advice()
   for i, case in ipairs(is_gpu and require "support.planted"(4096) or {}) do
      local first = kiln.profile(case.slow).advice[1] or { kind = "none", gain = 1 }
      local timed = kiln.bench(
         { { name = "slow", run = case.slow }, { name = "fixed", run = case.fixed } },
         { quiet = true }
      )
      results[i] =
         { kind = case.kind, first = first.kind, likely = first.gain, gain = timed.fixed.speedup }
   end
end

JOBS[arg[1]]()
print(require("dkjson").encode(results))
