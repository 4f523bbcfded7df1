-- kiln capture: what the layer adds to a launch, and how fast it saves memory.
local Sandbox = require "support.sandbox"
local measure = require "bench.measure"

local APPLICATION = measure.tool "application"

local function under_kiln(options, ...)
   local words = { Sandbox.KILN, "capture", table.unpack(options) }
   return table.move({ "--", ... }, 1, select("#", ...) + 1, #words + 1, words)
end

local function time_launches(box)
   print "capture: a launch through the loader, over one straight to the driver"
   for _, case in ipairs {
      { "without Kiln" },
      { "another kernel is chosen", { "none", "--kernel", "square" } },
      { "a later launch is chosen", { "none", "--launch", "1000000000" } },
      { "--list", { "--list" } },
   } do
      local ratios, direct = {}, {}
      for run = 1, 5 do
         local command = case[2] and under_kiln(case[2], APPLICATION, "launches")
         local samples = measure.run(box, command or { APPLICATION, "launches" })
         direct[run] = measure.median(samples.direct)
         ratios[run] = measure.median(samples.layered) / direct[run]
      end
      measure.row(case[1], "%.3fx of %.2f us", measure.median(ratios), 1e6 * measure.median(direct))
   end
end

local function time_saving(box, mebibytes, buffers)
   local plain, captured = {}, {}
   local function run(samples, command)
      measure.run(box, command, samples)
      measure.collect(("peak %s"):format(box:read "peak"), samples)
      box:run { "rm", "-rf", "saved", "plain.bin" }
   end
   local command = { "/usr/bin/time", "-f%M", "-opeak", APPLICATION, "large", mebibytes, buffers }
   for _ = 1, 5 do
      run(captured, under_kiln({ "saved" }, table.unpack(command)))
      run(plain, table.move(command, 1, #command, 1, { [#command + 1] = "plain.bin" }))
   end
   measure.run(box, command)
   local own, other = measure.median(captured.seconds), measure.median(plain.seconds)
   measure.row(
      ("%d x %d MiB, the first changed"):format(buffers, mebibytes),
      "%.2f s; read and written in C %.2f s: %.2fx the speed; %.0f MiB more memory",
      own,
      other,
      other / own,
      (measure.median(captured.peak) - tonumber(box:read "peak")) / 1024
   )
end

return function()
   local box = Sandbox.new()
   time_launches(box)
   print "capture: saving 1 GiB"
   time_saving(box, 1024, 1)
   time_saving(box, 256, 4)
end
