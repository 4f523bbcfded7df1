-- The frame rate of `kiln live` with each kind of scene: kernel, packing, drawing and swap together.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local measure = require "bench.measure"

local SKETCH = [=[
   local kiln = require "kiln"
   local program = kiln.compile [[
      kernel void swirl(global float4 *p, float time) {
         float t = (float)get_global_id(0) / get_global_size(0), angle = 2.4f * get_global_id(0) + time;
         p[get_global_id(0)] = (float4)(sqrt(t) * cos(angle), 0.1f * sin(9 * t), sqrt(t) * sin(angle), t);
      }
      kernel void ripple(global float *v, float time) {
         size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
         v[row * get_global_size(0) + get_global_id(0)] =
            0.1f * sin(0.1f * get_global_id(0) + time) * sin(0.1f * get_global_id(1));
      }]]
   local points = kiln.buffer("float4", 100000)
   local heights, cells = kiln.buffer("float", 128, 128), kiln.buffer("float", 64, 64, 64)
   local started
   kiln.frame(function(frame)
      %s
      started = frame.index == 10 and kiln.now() or started
      if started and kiln.now() - started > 3 then
         print("rate " .. (frame.index - 10) / (kiln.now() - started))
         io.stdout:flush()
      end
   end)
]=]

local SWIRL = "program.swirl(points, points, frame.time) "
local CASES = {
   { "100,000 points of 3 px", SWIRL .. "kiln.points(points)" },
   {
      "the same, coloured and additive",
      SWIRL .. 'kiln.points(points, { color = "w", blend = "add" })',
   },
   { "a lit grid of 128 x 128", "program.ripple(heights, heights, frame.time) kiln.mesh(heights)" },
   { "a cloud of 64 x 64 x 64", "program.ripple(cells, cells, frame.time) kiln.volume(cells)" },
}

return function()
   print "Scenes in a window of 1280 x 720"
   for _, case in ipairs(CASES) do
      local sandbox = Sandbox.new { ["main.lua"] = SKETCH:format(case[2]) }
      local live <close> = Live.start(sandbox, { "main.lua", "--size", "1280x720", "--hide-ui" })
      measure.row(case[1], "%.1f frames/s", tonumber(live:wait_for_output "rate (%S+)\n"))
   end
end
