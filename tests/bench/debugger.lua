-- The debugger in the window, from an input event to the end of the pass that first draws its result.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local measure = require "bench.measure"

local TIMED = [[
local Ui, layout = require "kiln.ui.context", require "kiln.app.layout"
local now, apply_event, draw, began, shown = require("kiln").now, Ui.apply_event, layout.draw, nil, nil
function Ui:apply_event(event)
   began = (event.kind == "button" and not event.is_down or event.name == "f9" and event.is_down) and now() or began
   return apply_event(self, event)
end
function layout.draw(ui, session)
   local pointing, view = draw(ui, session), session:model("debugger").view
   if view ~= shown and began then
      print(("seconds %f"):format(now() - began))
      io.stdout:flush()
      began = nil
   end
   shown = view
   return pointing
end
]]

-- No cache has seen its constant.
local FRACTAL = [[
float2 square(float2 z) { return (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y); }
kernel void paint(global float4 *out, int turns) {
    int x = get_global_id(0), y = get_global_id(1);
    float2 c = (float2)(x - 1280, y - 540) / (SALT + 500), z = 0;
    int turn = 0;
    for (; turn < turns && dot(z, z) < 4; turn++)
        z = square(z) + c;
    float shade = sqrt((float)turn / turns);
    out[ROW * 1920 + x] = (float4)(shade, shade * shade, 1 - shade, 1);
}]]

local SKETCH = [[
local kiln = require "kiln"
local program, picture = kiln.program "paint.cl", kiln.buffer("float4", 1920, 1080)
kiln.frame(function() program.paint(picture, picture, 40); kiln.show(picture) end)
]]

local function timed(live, action)
   local count = #(measure.collect(live:stdout()).seconds or {})
   action()
   return 1e3
      * live:wait("the values", function()
         return (measure.collect(live:stdout()).seconds or {})[count + 1]
      end)
end

local function time_session(box, samples)
   local live <close> = Live.start(box, { "main.lua", LD_PRELOAD = "" })
   live:wait("the picture", function()
      return live:screenshot():color(500, 400) ~= "0b0c0e"
   end)
   live:keys "space"
   Live.sleep(3) -- The check after a load is over by then.
   for i = 0, 5 do
      table.insert(
         i == 0 and samples.first or samples.next,
         timed(live, function()
            live:move_to_pixel(
               i == 0 and 520 or 700 + 30 * i,
               i == 0 and 430 or 250 + 10 * i,
               "click 1"
            )
         end)
      )
      Live.sleep(0.6)
   end
   for _ = 1, 15 do
      table.insert(
         samples.step,
         timed(live, function()
            live:keys "shift+F9"
         end)
      )
   end
end

local function bench_window(name, make_box)
   local samples = { first = {}, next = {}, step = {} }
   for _ = 1, 3 do
      time_session(make_box(), samples)
   end
   measure.row(
      name,
      "first click %.0f ms (target 300, PoCL 1,500), next %.0f ms (100), step %.1f ms (16)",
      measure.median(samples.first),
      measure.median(samples.next),
      measure.median(samples.step)
   )
end

local function fractal(row)
   return function()
      local code = FRACTAL:gsub("ROW", row):gsub("SALT", ("%.6ff"):format(math.random()))
      return Sandbox.new { ["main.lua"] = TIMED .. SKETCH, ["paint.cl"] = code }
   end
end

local function raymarch()
   local box = Sandbox.new()
   box:kiln { "new", ".", "--from", "raymarch" }
   local salt = ("sum / (samples + %.9ff)"):format(math.random() / 100)
   local code, count = box:read("raymarch.cl"):gsub("sum / samples", salt)
   box:write("raymarch.cl", assert(count == 1) and code)
   box:write("main.lua", TIMED .. box:read "raymarch.lua")
   return box
end

local LONG = [[
local kiln = require "kiln"
kiln.compile([=[kernel void k(global float *out, int turns) {
    float sum = 0;
    for (int i = 0; i < turns; i++) {
        float x = i * 0.5f;
        sum += sin(x);
    }
    out[get_global_id(0)] = sum;
}]=]).k(4, kiln.buffer("float", 4), tonumber(arg[1]))]]

local function bench_memory(turns)
   local box, began = Sandbox.new { ["long.lua"] = LONG }, require("kiln").now()
   local commands = ("next 3\nturn %d\ninfo locals\ncontinue\nreverse-next 3\n"):format(turns // 2)
   local result =
      box:run({ "time", "-f", "%M", Sandbox.KILN, "debug", "long.lua", "--", turns }, commands)
   assert(result.stdout:find "has finished", result.stderr)
   return tonumber(result.stderr:match "(%d+)\n$") / 1024, require("kiln").now() - began
end

return function()
   bench_window("debugger, 1920x1080", fractal "y")
   bench_window("  rows flipped", fractal "(1079 - y)")
   bench_window("  the raymarch sample", raymarch)
   bench_memory(10) -- Fills the driver's cache.
   local short = bench_memory(10)
   local long, seconds = bench_memory(250000)
   measure.row(
      "  a million statements",
      "%.0f MiB in all, %+.0f MiB over 40 statements (target 256); %.1f s",
      long,
      long - short,
      seconds
   )
end
