-- kiln.expect on 16 M floats, kiln check on a bare kernel at its default size, and the cost of
-- kiln compare and --trap-nan.
local Sandbox = require "support.sandbox"
local kiln = require "kiln"
local measure = require "bench.measure"

local benches = {}

local function median_seconds(action)
   local times = {}
   for i = 1, 5 do
      local started = kiln.now()
      action()
      times[i] = kiln.now() - started
   end
   return measure.median(times)
end

function benches.compare()
   local x, near = kiln.buffer("float", 1 << 24), kiln.buffer("float", 1 << 24)
   x:fill(1)
   near:fill(1 + 1e-6)
   for _, case in ipairs {
      { "an equal buffer", x:clone() },
      { "a nearly equal one", near },
      { "a number", 1 },
   } do
      local seconds = median_seconds(function()
         kiln.expect(x, case[2], 1e-5)
      end)
      measure.row("expect 16 M, " .. case[1], "%.0f ms", seconds * 1000)
   end
   local box = Sandbox.new()
   local seconds = median_seconds(function()
      measure.run(box, { Sandbox.KILN, "check", Sandbox.ROOT .. "/samples/rings.cl" })
   end)
   measure.row("check rings.cl", "%.0f ms", seconds * 1000)
end

local SMOOTH = [[
local kiln = require "kiln"
local type, count, launches = arg[1], math.tointeger(arg[2]), math.tointeger(arg[3])
local program = kiln.compile((([=[
kernel void smooth(global const T *from, global T *to) {
    size_t i = get_global_id(0), n = get_global_size(0);
    to[i] = (from[i ? i - 1 : 0] + from[i] + from[i + 1 < n ? i + 1 : i]) / 3 + (i & 7);
}]=]):gsub("T ", type .. " ")))
local from, to = kiln.buffer(type, count), kiln.buffer(type, count)
for _ = 1, launches do
   program.smooth(count, from, to)
   from, to = to, from
end
]]

function benches.overheads()
   local box, ratios = Sandbox.new { ["smooth.lua"] = SMOOTH }, { {}, {} }
   math.randomseed(tonumber(os.getenv "KILN_BENCH_SEED") or 1)
   local function smooth(type, count, launches)
      count = count * math.random(12, 20) // 16
      local name = ("%d launches on %d %s"):format(launches, count, type)
      return { name, "smooth.lua", "--", type, tostring(count), tostring(launches) }
   end
   print "Whole commands, over kiln run (targets: 4 for compare, 1.5 for --trap-nan)"
   for _, case in ipairs {
      { "heat.lua, 30 frames", Sandbox.ROOT .. "/samples/heat.lua", "--frames", "30" },
      { "rings.cl, 30 frames", Sandbox.ROOT .. "/samples/rings.cl", "--frames", "30" },
      smooth("float", 1 << 14, 2000),
      smooth("float4", 1 << 18, 200),
      smooth("float", 1 << 22, 50),
   } do
      local times = { {}, {}, {} }
      for round = 0, 3 do -- The first fills the caches.
         for i, words in ipairs {
            { "compare", "--device", "0", "--device", "0" },
            { "run", "--trap-nan" },
            { "run" },
         } do
            local command, started = { Sandbox.KILN, table.unpack(words) }, kiln.now()
            measure.run(box, table.move(case, 2, #case, #command + 1, command))
            times[i][round] = kiln.now() - started
         end
      end
      local run = measure.median(times[3])
      local compare, trap = measure.median(times[1]) / run, measure.median(times[2]) / run
      table.insert(ratios[1], compare)
      table.insert(ratios[2], trap)
      measure.row(case[1], "%.0f ms; compare %.2f, --trap-nan %.2f", run * 1e3, compare, trap)
   end
   measure.summary("compare", ratios[1])
   measure.summary("--trap-nan", ratios[2])
end

return benches
