-- Runs the benchmarks that are named, or all but the slow `reloads`.
local kiln = require "kiln"

local FILES = "algo capture checks compare compute debugger editor edits interop lines media "
   .. "plot profile recovery scene showpieces signals tune video window"

local benches = {}
for file in FILES:gmatch "%S+" do
   local module = require("bench." .. file)
   for name, bench in pairs(type(module) == "function" and { [file] = module } or module) do
      benches[name] = bench
   end
end

local DEFAULT = {
   "start",
   "launch",
   "transfer",
   "npy",
   "mapped",
   "load_pictures",
   "save_pictures",
   "load_other_pictures",
   "load_arrays",
   "load_tables",
   "load_meshes",
   "out",
   "overheads",
   "allocation",
   "reload",
   "one_of_ten",
   "numbers",
   "live_launch",
   "cold",
   "frame",
   "points",
   "scene",
   "video",
   "showpieces",
   "plot",
   "ui",
   "editor",
   "response",
   "idle",
   "checks",
   "checked_frames",
   "check",
   "debugger",
   "lines",
   "capture",
   "compare",
   "recovery",
   "checkpoint",
   "algo",
   "fft",
   "spatial",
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
