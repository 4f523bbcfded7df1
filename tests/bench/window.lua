-- Benchmarks of `kiln live`.
local Live = require "support.live"
local Painting = require "bench.painting"
local Sandbox = require "support.sandbox"
local measure = require "bench.measure"

local benches, median, row = {}, measure.median, measure.row

-- Ten controls, three kernels and a busy log, with every panel open and a table on show.
local STUDIO = [=[
   local kiln, Ui, studio = require "kiln", require "kiln.ui.context", require "kiln.app.layout"
   local program = kiln.compile [[
      kernel void a(global float4 *x, float t) { x[get_global_id(0)] = sin(t + get_global_id(0)); }
      kernel void b(global const float4 *x, global float4 *y) { y[get_global_id(0)] = x[get_global_id(0)]; }]]
   for i = 1, 6 do kiln.param("number " .. i, 0.5) end
   kiln.param("tint", "#ff8800"); kiln.param("at", { 1, 2 }); kiln.param("on", true)
   kiln.param("mode", "a", { choices = { "a", "b", "c" } })
   local x, y = kiln.buffer("float4", 64, 64), kiln.buffer("float4", 64, 64)
   local draw, pass, is_complete = studio.draw, Ui.pass, false
   function studio.draw(ui, scene)
      local inspector = scene:model "inspector"
      scene.layout.open = { controls = true, log = true, inspector = true }
      inspector:change("tab", "Table")
      inspector:change("selected", inspector.graph and inspector.graph.wires[1].key)
      is_complete = inspector.detail and #(inspector.detail.rows or {}) > 0
      return draw(ui, scene)
   end
   function Ui.pass(...)
      local start = kiln.now()
      pass(...)
      if is_complete then print("pass", kiln.now() - start) end
   end
   kiln.frame(function(frame)
      program.a(#x, x, frame.time); program.b(#x, x, y); program.b(#x, y, x)
      kiln.show(x)
   end)
]=]

function benches.ui()
   local live <close> =
      Live.start(Sandbox.new { ["main.lua"] = STUDIO }, { "main.lua", LD_PRELOAD = "" })
   local passes = live:wait("passes", function()
      Live.sleep(1)
      local all = measure.collect(live:stdout()).pass or {}
      return #all >= 300 and all
   end)
   row("building the UI, all panels open", "%.2f ms (target 1)", median(passes) * 1e3)
end

-- Moves the pointer on and off the Reset button, and times its highlight.
local function response_row(name, live, between)
   local samples = {}
   for i = 1, 30 do
      between(i)
      Live.sleep(0.05 + math.random() * 0.05)
      Painting.stopwatch(live, samples, 11, 9, "point", i % 2 == 1 and 20 or 500, 18)
   end
   row(
      name,
      "median %.0f ms, worst %.0f ms (target 50)",
      median(samples.seconds) * 1e3,
      math.max(table.unpack(samples.seconds)) * 1e3
   )
end

local SLOW = [=[
   local kiln = require "kiln"
   local spin = kiln.compile([[kernel void spin(global float *x, int turns) {
      float v = x[get_global_id(0)];
      for (int i = 0; i < turns; i++) v = v * 0.999f + 1;
      x[get_global_id(0)] = v; }]]).spin
   local x = kiln.buffer("float", 1024, kiln.device().max_compute_units)
   spin(#x, x, 1)
   local turns = math.floor(10000 * 2 / spin({ #x, event = true }, x, 10000):duration())
   kiln.frame(function(frame) spin(#x, x, frame.index > 0 and turns or 1); kiln.show(x); print(frame.index) end)
]=]

function benches.response()
   do
      local live <close> =
         Live.start(Sandbox.new { ["main.lua"] = SLOW }, { "main.lua", LD_PRELOAD = "" })
      live:move_to_pixel(500, 18)
      live:wait_for_output "\n1\n"
      response_row("answer during a 2 s kernel", live, function() end)
   end
   local painting = Painting.new(1)
   local live <close> = painting:start { LD_PRELOAD = "" }
   live:move_to_pixel(500, 18)
   response_row("answer during builds", live, function()
      live.sandbox:write("paint.cl", painting:edit "code")
   end)
end

function benches.idle()
   local sandbox = Sandbox.new {
      ["main.lua"] = 'require("kiln").show(require("kiln").buffer("float", 8, 8)) print "shown"',
   }
   local live <close> = Live.start(sandbox, { "main.lua", LD_PRELOAD = "" })
   local function cpu_seconds()
      local stat <close> = assert(io.open("/proc/" .. live.pid .. "/stat"))
      local user, system = stat:read("a"):match("%) %a" .. (" %S+"):rep(10) .. " (%d+) (%d+)")
      return (user + system) / 100
   end
   live:wait_for_output "shown"
   Live.sleep(2)
   local before = cpu_seconds()
   Live.sleep(10)
   row("idle window", "%.1f%% of one core", (cpu_seconds() - before) * 10)
end

return benches
