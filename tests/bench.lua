-- Runs the benchmarks that are named, or all but the slow `reloads`.
local kiln = require "kiln"

local benches = require "bench.compute"
for name, bench in pairs(require "bench.window") do
   benches[name] = bench
end
for name, bench in pairs(require "bench.handover") do
   benches[name] = bench
end
for name, bench in pairs(require "bench.algo") do
   benches[name] = bench
end
for name, bench in pairs(require "bench.signals") do
   benches[name] = bench
end
for name, bench in pairs(require "bench.recovery") do
   benches[name] = bench
end
benches.compare = require("bench.compare").compare
benches.guards = require("bench.guards").guards
benches.editor = require "bench.editor"
benches.scene = require "bench.scene"
benches.plot = require("bench.plot").plot
benches.profile = require "bench.profile"
benches.tune = require("bench.tune").tune
benches.auto_group = require("bench.tune").auto_group

local DEFAULT = {
   "start",
   "launch",
   "transfer",
   "npy",
   "allocation",
   "reload",
   "frame",
   "points",
   "scene",
   "plot",
   "ui",
   "editor",
   "response",
   "idle",
   "guards",
   "compare",
   "recovery",
   "checkpoint",
   "algo",
   "matmul",
   "profile",
   "auto_group",
   "tune",
}

print(
   ("%s (%s, driver %s)"):format(
      kiln.device().name,
      kiln.device().platform.name,
      kiln.device().driver_version
   )
)
for _, name in ipairs(#arg > 0 and arg or DEFAULT) do
   assert(
      benches[name],
      ("no benchmark '%s'; use reloads, %s"):format(name, table.concat(DEFAULT, ", "))
   )()
end
