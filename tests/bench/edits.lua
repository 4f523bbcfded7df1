-- From an edit to the picture, in `kiln live`.
local Live = require "support.live"
local Painting = require "bench.painting"
local Sandbox = require "support.sandbox"
local kiln = require "kiln"
local measure = require "bench.measure"

local benches, median, row = {}, measure.median, measure.row

local function describe(seconds)
   local worst = math.max(table.unpack(seconds))
   return ("%.0f ms (worst %.0f)"):format(median(seconds) * 1e3, worst * 1e3)
end

local function time_saves(kernel_count, samples, flag)
   local painting = Painting.new(kernel_count)
   local _ <close> = painting:start { "--size", "640x480", flag, LD_PRELOAD = "" }
   for _ = 1, 5 do
      Live.sleep(1.5 + math.random() * 0.05) -- The verdict of a save is over by then.
      painting:save("code", samples)
   end
end

local function time_c(kernel_count, seconds)
   local edits = Painting.new(kernel_count):in_c(6).edit
   table.move(edits, 2, #edits, #seconds + 1, seconds) -- The first loads the compiler.
end

function benches.reload()
   local ours, unchecked, plain = {}, {}, {}
   for _ = 1, 3 do
      time_saves(1, ours)
      time_saves(1, unchecked, "--no-guard")
      time_c(1, plain)
   end
   local time, c = median(ours.seconds) * 1e3, median(plain) * 1e3
   row(
      "save to new pixels",
      "%s, C's build and launch %.0f ms: %+.0f ms (target +50; GPU 150 in all)",
      describe(ours.seconds),
      c,
      time - c
   )
   local without = median(unchecked.seconds) * 1e3
   row(
      "  with --no-guard",
      "%.0f ms: checks add %.0f ms, %.0f%% (target 30 ms on a GPU, 15%% on PoCL)",
      without,
      time - without,
      (time / without - 1) * 100
   )
end

function benches.one_of_ten()
   local alone, among, plain = {}, {}, {}
   for _ = 1, 2 do
      time_saves(1, alone)
      time_saves(10, among)
      time_c(10, plain)
   end
   local time = median(among.seconds)
   row("one kernel of ten to new pixels", "%s", describe(among.seconds))
   local versus = "%s: %.2fx (target %.1fx)"
   row("  that kernel alone", versus, describe(alone.seconds), time / median(alone.seconds), 1.2)
   row("  C, for the file", versus, describe(plain), time / median(plain), 0.5)
end

-- Ctrl-drags the colour to and fro in the editor.
local function time_drags(painting, samples)
   local live = painting.live
   live:move_to_pixel(500, 300)
   live:keys "ctrl+e"
   Live.sleep(0.5)
   live:keys "ctrl+Tab"
   Live.sleep(0.5)
   local x, y = 245, 98 -- In the number, on the second line.
   live:move_to_pixel(x, y, "keydown ctrl mousedown 1")
   for i = 1, 21 do
      Live.sleep(0.03 + math.random() * 0.05)
      Painting.stopwatch(live, i > 1 and samples or {}, 780, 380, "point", x + 10 * i, y)
   end
   live:xdotool "mouseup 1 keyup ctrl"
   live:keys "ctrl+s"
end

function benches.numbers()
   local painting, saves, later, drags = Painting.new(10), {}, {}, {}
   local _ <close> = painting:start { LD_PRELOAD = "" }
   Live.sleep(1.5)
   row("a number's first change", "%.0f ms", painting:save("number").seconds[1] * 1e3)
   for _ = 1, 20 do
      Live.sleep(0.03 + math.random() * 0.05)
      painting:save("number", saves)
   end
   for _ = 1, 5 do
      Live.sleep(2.5 + math.random() * 0.05)
      painting:save("number", later)
   end
   local target = "%s (target 20 on a GPU, a frame on PoCL)"
   row("  further saves", target, describe(saves.seconds))
   row("  a save after the true build", target, describe(later.seconds))
   time_drags(painting, drags)
   row("  a step of Ctrl+drag", target, describe(drags.seconds))
end

local LAUNCHES = [=[
   local kiln = require "kiln"
   local add = kiln.compile([[kernel void add(global float *x, float a) { x[get_global_id(0)] += a; }]]).add
   local x, count, start = kiln.buffer("float", 64), 0, nil
   kiln.frame(function(frame)
      count, start = frame.index % 4 == 3 and 100000 or 1000, kiln.now()
      for i = 1, count do add(64, x, i) end
      kiln.finish()
      if frame.index > 8 then print(count == 1000 and "few" or "many", (kiln.now() - start) / count) end
   end)
]=]

function benches.live_launch()
   local sandbox = Sandbox.new { ["main.lua"] = LAUNCHES }
   local live <close> = Live.start(sandbox, { "main.lua", LD_PRELOAD = "" })
   local samples = live:wait("frames", function()
      Live.sleep(0.5)
      local all = measure.collect(live:stdout())
      return #(all.many or {}) >= 10 and all
   end)
   local few, many = median(samples.few) * 1e6, median(samples.many) * 1e6
   local format = "%.2f us at 100,000 a frame, %.2f at 1,000: %.2fx (target 1x)"
   row("a launch in the window", format, many, few, many / few)
end

local FIRST_RESULT = [[
   local kiln = require "kiln"
   local picture = kiln.buffer("uint", 640, 480)
   for name, kernel in pairs(kiln.program "paint.cl") do
      kernel(name == "paint" and picture or 640, picture)
   end
   kiln.finish()
   print "edit"
]]

-- Until the first line of output, with every cache empty.
local function time_cold(painting, command)
   local sandbox = Sandbox.new { ["main.lua"] = FIRST_RESULT, ["paint.cl"] = painting:edit "code" }
   for _, name in ipairs { "XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH" } do
      command[name] = sandbox:path "cache"
   end
   local start = kiln.now()
   local pipe <close> = assert(io.popen(sandbox:command_line(command)))
   assert(pipe:read("l"):find "^edit")
   local seconds = kiln.now() - start
   pipe:read "a"
   return seconds
end

function benches.cold()
   for _, count in ipairs { 1, 4 } do
      local painting, ours, unchecked, plain = Painting.new(count), {}, {}, {}
      for i = 1, 5 do
         ours[i] = time_cold(painting, { Sandbox.KILN, "run", "main.lua" })
         unchecked[i] = time_cold(painting, { Sandbox.KILN, "run", "main.lua", "--no-guard" })
         plain[i] = time_cold(painting, { measure.tool "plain", "edits", "paint.cl" })
      end
      row(
         ("cold start, %d kernel%s"):format(count, count > 1 and "s" or ""),
         "%s, C %s: %.2fx (target 1.1x); %.2fx with --no-guard",
         describe(ours),
         describe(plain),
         median(ours) / median(plain),
         median(unchecked) / median(plain)
      )
   end
end

function benches.reloads()
   local COUNT, WARM_UP = 500, 10
   local painting, counts, resident = Painting.new(1), {}, {}
   do
      local live <close> = painting:start { "--size", "640x480" }
      for i = 1, COUNT + WARM_UP do
         if i % 10 == 5 then
            live.sandbox:write("main.lua", Painting.SCRIPT .. "-- " .. i)
         end
         painting:save("code", {})
         if i == WARM_UP or i == COUNT + WARM_UP then
            Live.sleep(0.3)
            local statm <close> = assert(io.open("/proc/" .. live.pid .. "/statm"))
            counts[#counts + 1], resident[#resident + 1] =
               live:counts(), select(2, statm:read("n", "n")) * 4096
         end
      end
   end
   for _, name in ipairs { "memory", "programs", "kernels", "events", "gl" } do
      row("500 reloads: live " .. name, "%d before, %d after", counts[1][name], counts[2][name])
   end
   local plain = painting:in_c(COUNT + WARM_UP).resident
   local growth, own =
      (resident[2] - resident[1]) / (1 << 20), (plain[#plain] - plain[WARM_UP]) / (1 << 20)
   row("500 reloads: memory growth", "%.1f MiB, C %.1f MiB (target: no more)", growth, own)
end

return benches
