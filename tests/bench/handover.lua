-- How long pictures and points take from a kernel to OpenGL, on each path.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local kiln = require "kiln"
local measure = require "bench.measure"

local benches, row = {}, measure.row

-- Times real frames from the script's first launch until OpenGL has finished with what it was
-- handed. Work that Kiln leaves to the first draw is done, and timed, here.
local STOPWATCH = [[
   local kiln, native = require "kiln", require "kiln.native"
   local Canvas, Sketch = require "kiln.live.surface_canvas", require "kiln.live.sketch"
   local interop = require("kiln.live.interop").current "the benchmark"
   local has_window, publish, step, ready = native.hooks.has_idle(), Canvas.publish, Sketch.step
   function Sketch.current.views.make_canvas(...) return interop:canvas(...) end
   function Canvas.publish(self)
      publish(self)
      native.surface.deliver(self.surface)
      native.surface.finish()
      ready = kiln.now()
   end
   function Sketch.step(self, input)
      native.surface.finish()
      if not has_window then native.system.sleep(0.015) end -- As between a window's frames.
      local start, copied = kiln.now(), native.surface.copied_bytes()
      local report = step(self, input)
      native.surface.finish()
      if self.index > 5 then
         print("handover", ready - start)
         print("draw", kiln.now() - ready)
         print("copied", native.surface.copied_bytes() - copied)
      end
      return report
   end
]]

local PICTURE = [=[
   local fill = kiln.compile([[kernel void fill(write_only image2d_t out, float t) {
      int2 p = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(out, p, (float4)(p.x / 3840.0f, p.y / 2160.0f, t, 1)); }]]).fill
   local image = kiln.image("rgba8", 3840, 2160)
   kiln.frame(function(frame) fill(image, image, frame.index % 60 / 60); kiln.show(image) end)
]=]

-- Nil if the path does not work there.
local function sample(sandbox, place, path, count)
   local command = { "main.lua", "--size", "1280x720", "--interop", path }
   if place == "headless" then
      local result =
         sandbox:kiln { "run", "--frames", count + 5, "--out", "out.png", table.unpack(command) }
      assert(result.status == 0 or result.stderr:find "does not work", result.stderr)
      return result.status == 0 and measure.collect(result.stdout) or nil
   end
   command.LD_PRELOAD, command.KILN_GL = "", place == "EGL" and "egl" or nil
   local has_started, started = pcall(Live.start, sandbox, command)
   local live <close> = has_started and started or nil
   assert(live or started:find "does not work", started)
   return live
      and live:wait("frames", function()
         Live.sleep(0.2)
         local samples = measure.collect(live:stdout())
         return #(samples.copied or {}) >= count and samples
      end)
end

local function compare_paths(title, script, report)
   local sandbox, is_gpu =
      Sandbox.new { ["main.lua"] = STOPWATCH .. script }, kiln.device().type == "gpu"
   for _, place in ipairs { "GLX", "headless" } do
      for _, path in ipairs(is_gpu and { "share", "external", "copy" } or { "copy" }) do
         local samples = sample(sandbox, place, path, is_gpu and 100 or 10)
         local name = ("%s, %s, %s"):format(title, place, path)
         if samples then
            local copied = math.max(table.unpack(samples.copied))
            row(name, "%s; %d bytes through the host", report(samples, path), copied)
         else
            row(name, "the driver does not offer it")
         end
      end
   end
end

local function milliseconds(values, target)
   return ("%.2f ms"):format(measure.median(values) * 1e3)
      .. (target and (" (target %s)"):format(target) or "")
end

function benches.picture()
   compare_paths("4K picture", PICTURE, function(samples, path)
      return milliseconds(samples.handover, path ~= "copy" and 1.2)
   end)
end

return benches
