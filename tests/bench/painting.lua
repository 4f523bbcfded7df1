-- A sketch to edit: `paint` fills the picture with one colour, after other, random kernels.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local measure = require "bench.measure"
local random = require "support.random"

local Painting = {}
Painting.__index = Painting

local PAINT = [[
kernel void paint(global uint *out) {
   uint %s = %d;
   out[get_global_id(1) * 640 + get_global_id(0)] = 0xff000000u + %s;
}
]]

local OTHER = [[
kernel void other%d(global uint *out) {
   float x = (out[get_global_id(0)] & %d) * %.3ff;
   for (int i = 0; i < %d; i++) x = %s;
   out[get_global_id(0)] = (uint)fabs(x);
}
]]
local STEPS = { "sin(x) + i", "sqrt(x * x + i)", "x * 0.5f + out[i]", "fmin(x, exp(-x) + i)" }

Painting.SCRIPT = [[
   local kiln = require "kiln"
   local program, picture = kiln.program "paint.cl", kiln.buffer("uint", 640, 480)
   local colors = picture:as "uchar4"
   kiln.frame(function()
      for name, kernel in pairs(program) do if name ~= "paint" then kernel(640, picture) end end
      program.paint(picture, picture); kiln.show(colors)
   end)
]]

-- Every edit has a colour that no cache has seen, in this run or an earlier one.
local color = 1000000 + os.time() * 4099 % 8000000

function Painting.new(kernel_count)
   random.seed(tonumber(os.getenv "KILN_BENCH_SEED" or "1"))
   local others = random.list(kernel_count - 1, function(i)
      return OTHER:format(i, math.random(255), math.random(), math.random(2, 9), random.pick(STEPS))
   end)
   return setmetatable({ others = table.concat(others) }, Painting)
end

-- The next text of paint.cl. `what` changes is the "code" of `paint`, or only its "number".
function Painting:edit(what)
   color = color + 1
   self.name = what == "code" and "color" .. color or self.name
   return PAINT:format(self.name, color, self.name) .. self.others
end

-- `arguments` are further ones for `Live.start`.
function Painting:start(arguments)
   local sandbox = Sandbox.new { ["main.lua"] = Painting.SCRIPT, ["paint.cl"] = self:edit "code" }
   table.insert(arguments, 1, "main.lua")
   self.live = Live.start(sandbox, arguments)
   self.live:wait("the picture", function()
      return self.live:screenshot():color(320, 300) ~= "0b0c0e"
   end)
   return self.live
end

function Painting.stopwatch(live, samples, ...)
   return measure.run(live.sandbox, { measure.tool "stopwatch", live.window, ... }, samples)
end

-- Adds the `seconds` from a save to its pixels.
function Painting:save(what, samples)
   self.live.sandbox:write("next.cl", self:edit(what))
   return Painting.stopwatch(self.live, samples, 320, 300, "rename", "next.cl", "paint.cl")
end

-- What plain C takes for as many edits.
function Painting:in_c(count)
   local sandbox, command = Sandbox.new(), { measure.tool "plain", "edits" }
   for i = 1, count do
      command[i + 2] = sandbox:write(i .. ".cl", self:edit "code")
   end
   command.POCL_WORK_GROUP_SPECIALIZATION = "0" -- As in kiln live.
   return measure.run(sandbox, command)
end

return Painting
