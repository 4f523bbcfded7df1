-- How long the window is away after a crash, and what checkpoints do to the frames.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local kiln = require "kiln"
local measure = require "bench.measure"

local benches, median, row = {}, measure.median, measure.row

-- The signal stands in for a wild pointer, so that this is safe on a GPU too.
local SKETCH = [=[
   local kiln = require "kiln"
   local touch = kiln.compile [[kernel void touch(global float *x) { x[get_global_id(0)]++; }]].touch
   local state = kiln.keep("state", kiln.buffer, "float", tonumber(arg[1]) << 18)
   local picture, last = kiln.buffer("float", 640, 480), kiln.now()
   kiln.frame(function(frame)
      touch(1024, state)
      kiln.show(picture)
      if frame.index > 1 then print("gap", kiln.now() - last) end
      last = kiln.now()
   end)
]=]

local function start(mebibytes)
   local sandbox = Sandbox.new { ["main.lua"] = SKETCH }
   return Live.start(sandbox, { "main.lua", "--", mebibytes, LD_PRELOAD = "" })
end

local function wait_for_frames(live, count)
   local before = #(measure.collect(live:stdout()).gap or {})
   return live:wait("frames", function()
      Live.sleep(0.5)
      local gaps = measure.collect(live:stdout()).gap or {}
      return #gaps >= before + count and gaps
   end)
end

function benches.recovery()
   local live <close> = start(64)
   local times = {}
   for i = 1, 5 do
      wait_for_frames(live, 30)
      local from = kiln.now()
      os.execute("kill -SEGV " .. live.pid)
      live:wait("the report", function()
         return select(2, live:stderr():gsub("a kernel crashed", "")) == i
      end)
      live:find_window()
      live:wait_for_error(true)
      times[i] = kiln.now() - from
      live.sandbox:write("main.lua", SKETCH .. "-- " .. i)
   end
   row(
      "crash to report in the window",
      "median %.0f ms, worst %.0f ms (target 2000)",
      median(times) * 1e3,
      math.max(table.unpack(times)) * 1e3
   )
end

function benches.checkpoint()
   for _, mebibytes in ipairs { 1, 16, 256 } do
      local live <close> = start(mebibytes)
      wait_for_frames(live, 1)
      Live.sleep(10)
      local gaps = wait_for_frames(live, 1)
      row(
         ("frames, %d MiB kept"):format(mebibytes),
         "median %.1f ms, worst %.1f ms",
         median(gaps) * 1e3,
         math.max(table.unpack(gaps)) * 1e3
      )
   end
end

return benches
