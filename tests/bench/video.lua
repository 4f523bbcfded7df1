-- A looping 1080p video at 60 frames a second through three passes: the frame rate, and whether memory
-- grows. KILN_BENCH_SECONDS sets the length of the window's run, and KILN_BENCH_VIDEO names a video
-- to use in place of a generated one.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local measure = require "bench.measure"
local native = require "kiln.native"

local SECONDS = tonumber(os.getenv "KILN_BENCH_SECONDS") or 10
local RUN_SECONDS = 5

-- Prints a line a second: its frames, and how many of those had a late picture.
local SKETCH = [=[
   local kiln = require "kiln"
   local program = kiln.compile [[
      constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE;
      kernel void blur(read_only image2d_t src, write_only image2d_t dst, int2 step) {
         int2 at = (int2)(get_global_id(0), get_global_id(1));
         float4 sum = 0;
         for (int i = -4; i <= 4; i++) sum += read_imagef(src, EDGE, at + i * step);
         write_imagef(dst, at, sum / 9);
      }
      kernel void glow(read_only image2d_t src, read_only image2d_t soft, write_only image2d_t dst) {
         int2 at = (int2)(get_global_id(0), get_global_id(1));
         write_imagef(dst, at, 1 - (1 - read_imagef(src, EDGE, at)) * (1 - read_imagef(soft, EDGE, at)));
      }]]
   local clip = kiln.video(arg[1])
   local a, b = clip:clone(), clip:clone()
   local _, player = next(require("kiln.sketch.current").sketch().videos.players)
   local started, frames, late, lines = nil, 0, 0, 0
   kiln.frame(function(frame)
      program.blur(clip, clip, a, { 1, 0 })
      program.blur(clip, a, b, { 0, 1 })
      program.glow(clip, clip, b, a)
      kiln.show(a)
      if started then
         frames, late = frames + 1, late + (player.is_late and 1 or 0)
      end
      started = started or frame.index == 2 and kiln.now()
      if started and kiln.now() - started >= 1 then
         lines = lines + 1
         print(("second %d\nrate %f\nlate %f"):format(lines, frames / (kiln.now() - started), late / frames))
         io.stdout:flush()
         started, frames, late = kiln.now(), 0, 0
         if lines == tonumber(arg[2]) then os.exit(0) end
      end
   end)
]=]

local function mean(values)
   local sum = 0
   for _, value in ipairs(values) do
      sum = sum + value
   end
   return sum / #values
end

local function resident_mib(pid)
   local file <close> = assert(io.open(("/proc/%s/status"):format(pid)))
   return file:read("a"):match "VmRSS:%s*(%d+)" / 1024
end

local function make_video(sandbox)
   local words =
      "ffmpeg -f lavfi -i testsrc2=s=1920x1080:r=60:d=4 -pix_fmt yuv420p -preset veryfast a.mp4"
   measure.run(sandbox, { "sh", "-c", words }, {})
   return "a.mp4"
end

return function()
   print "1080p video through three passes"
   local sandbox, given = Sandbox.new { ["main.lua"] = SKETCH }, os.getenv "KILN_BENCH_VIDEO"
   local path = given and assert(native.file.real_path(given)) or make_video(sandbox)
   local command =
      { Sandbox.KILN, "run", "main.lua", "--frames", "100000", "--", path, RUN_SECONDS }
   measure.row(
      "kiln run, every picture",
      "%.1f frames/s",
      mean(measure.run(sandbox, command, {}).rate)
   )

   local live <close> =
      Live.start(sandbox, { "main.lua", "--size", "1280x720", "--hide-ui", "--", path })
   local memory = {}
   for second = 1, SECONDS do
      live:wait_for_output(("second %d\n"):format(second))
      memory[second] = resident_mib(live.pid)
   end
   local samples, fifth = measure.collect(live:stdout(), {}), math.max(SECONDS // 5, 1)
   measure.row(
      "kiln live",
      "%.1f frames/s, %.1f%% late",
      mean(samples.rate),
      100 * mean(samples.late)
   )
   -- A loop briefly has two decoders' pictures, so compare peaks.
   measure.row(
      "peak memory, second and last fifth",
      "%.0f MiB, %.0f MiB",
      math.max(table.unpack(memory, fifth + 1, 2 * fifth)),
      math.max(table.unpack(memory, SECONDS - fifth + 1))
   )
end
