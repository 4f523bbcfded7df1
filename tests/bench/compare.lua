-- kiln.expect on 16 M floats, and kiln check on a bare kernel at its default size.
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

return benches
