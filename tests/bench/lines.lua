-- The line profile: its time, its figures against Nsight Compute's, and the gains of its advice.
local Sandbox = require "support.sandbox"
local json = require "dkjson"
local kiln = require "kiln"
local measure = require "bench.measure"

local ITEMS = 1 << 22
local METRICS = {
   "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
   "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
   "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
   "smsp__inst_executed_op_shared_ld.sum",
   "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum",
   "smsp__inst_executed_op_global_ld.sum",
}

-- In the kernels about active lanes, each multiply-add comes with one load.
local function read_figure(field, values)
   local sectors, requests, wavefronts, local_loads, multiplications, loads = table.unpack(values)
   return field == "sectors_per_request" and sectors / requests
      or field == "bank_conflicts" and wavefronts / local_loads
      or multiplications / loads / 32
end

local function run_job(box, job)
   local result = box:run {
      "env",
      "-C",
      Sandbox.ROOT,
      Sandbox.KILN,
      "run",
      "tests/bench/lines_jobs.lua",
      "--no-guard",
      "--",
      job,
      ITEMS,
   }
   return assert(json.decode(result.stdout), result.stderr)
end

local function time_command(box, command)
   local times = {}
   for i = 1, 3 do
      local began = kiln.now()
      assert(box:run(command).status == 0)
      times[i] = kiln.now() - began
   end
   return measure.median(times)
end

local function beside_nsight(box)
   local source = Sandbox.ROOT .. "/tests/bench/lines_peer.cu"
   if
      not kiln.device().platform.name:find "^NVIDIA"
      or box:run({ "nvcc", "-O3", "-arch=native", "-o", "peer", source }).status ~= 0
   then
      return
   end
   local ncu = { "ncu", "--clock-control", "none" }
   local function command(...)
      return table.move({ ... }, 1, select("#", ...), #ncu + 1, { table.unpack(ncu) })
   end
   local output = box:run(
      command("--csv", "--metrics", table.concat(METRICS, ","), "./peer", tostring(ITEMS))
   ).stdout
   local cases, ours = run_job(box, "figures"), {}
   for i, case in ipairs(cases) do
      local values = {}
      for j, metric in ipairs(METRICS) do
         local value =
            output:match(('"%s"[^\n]*"%s","[^"]*","([%%d,.]+)"'):format(case.name, metric))
         values[j] = tonumber((assert(value, output):gsub(",", "")))
      end
      local theirs = read_figure(case.field, values)
      measure.row(
         "  " .. case.name,
         "%s %.4g, Nsight Compute %.4g: %+.1f%% (target 5%%)",
         case.field,
         case.value,
         theirs,
         100 * (case.value / theirs - 1)
      )
      ours[i] = case.seconds
   end
   -- The difference leaves out its start.
   local function time_launches(count)
      return time_command(
         box,
         command(
            "--section",
            "SourceCounters",
            "--launch-count",
            tostring(count),
            "./peer",
            tostring(ITEMS)
         )
      )
   end
   local theirs, mean = (time_launches(#cases) - time_launches(1)) / (#cases - 1), 0
   for _, seconds in ipairs(ours) do
      mean = mean + seconds / #ours
   end
   measure.row(
      "  a launch of those",
      "%.1f ms, Nsight Compute %.0f ms: %.2fx (target 0.5)",
      1e3 * mean,
      1e3 * theirs,
      mean / theirs
   )
end

return function()
   local box = Sandbox.new()
   box:kiln { "devices", "--bench" }
   local timed, ratios = run_job(box, "times"), {}
   for i, case in ipairs(timed) do
      ratios[i] = case.seconds / case.plain
   end
   measure.row(
      "line profile",
      "median %.1fx the plain kernel (PoCL target 20)",
      measure.median(ratios)
   )
   for _, case in ipairs(timed) do
      measure.row(
         "  " .. case.name,
         "%.1f ms for %.4g ms: %.1fx",
         1e3 * case.seconds,
         1e3 * case.plain,
         case.seconds / case.plain
      )
   end
   for _, case in ipairs(run_job(box, "advice")) do
      measure.row(
         "  advice: " .. case.kind,
         "first %s; likely gain %.1fx, measured %.2fx",
         case.first,
         case.likely,
         case.gain
      )
   end
   beside_nsight(box)
end
