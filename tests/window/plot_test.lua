-- Plots and recording in the window.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}

local function start(script, environment)
   local sandbox = Sandbox.new { ["s.lua"] = 'local kiln = require "kiln" ' .. script }
   local arguments =
      table.move({ "s.lua", "--size", "600x400", "--hide-ui" }, 1, 4, 1, environment or {})
   return Live.start(sandbox, arguments), sandbox
end

local function wait_for_count(live, color, accepts)
   return live:wait("pixels of " .. color, function()
      local shot = live:screenshot()
      return accepts((shot:count(color))) and shot
   end)
end

local function more_than(least)
   return function(count)
      return count > least
   end
end

function suite.test_hover_zoom_and_screenshot_of_a_long_series()
   -- From afar this is a solid band; only a new reduction can show its teeth.
   local live <close>, sandbox = start [[
      local values = {}
      for i = 1, 100000 do values[i] = i % 2 end
      kiln.plot(values, { color = "#ff0000", size = 3 })]]
   local band = wait_for_count(live, "ff0000", more_than(150000))
   live:move(300, 200)
   live:wait("the readout", function()
      return live:screenshot():area(320, 170, 40, 16) ~= band:area(320, 170, 40, 16)
   end)
   live:xdotool "click --repeat 40 --delay 1 4"
   local previous -- The zoom passes through such counts on its way.
   wait_for_count(live, "ff0000", function(count)
      local is_settled = count == previous
      previous = count
      Live.sleep(0.3)
      return is_settled and count > 5000 and count < 20000
   end)
   live:keys "F12"
   live:wait("the screenshot", function()
      return sandbox:read "s-001.png"
   end)
   local picture, reds = kiln.load(sandbox:path "s-001.png"), 0
   for color in picture:bytes():gmatch "...." do
      reds = reds + (color == "\255\0\0\255" and 1 or 0)
   end
   luaunit.assertTrue(reds > 5000 and reds < 20000, reds .. " red pixels")
   live:keys "ctrl+0"
   wait_for_count(live, "ff0000", more_than(150000))
end

local RECORDING = "ff3b30"
local COUNTER = [[
   local picture = kiln.buffer("uchar4", 640, 480)
   picture:fill { 0, 0, 255, 255 }
   kiln.frame(function(frame)
      kiln.show(picture)
      print(frame.dt == 1 / 60 and frame.index > 0 and "fixed" or "free")
      io.stdout:flush()
   end)]]

local function record_some(live)
   local before = #live:stdout()
   live:keys "ctrl+F12"
   wait_for_count(live, RECORDING, more_than(30))
   live:wait("frames", function()
      return live:stdout():find(("fixed\n"):rep(3), before, true)
   end)
end

-- No GPU machine of the tests has ffmpeg.
local function need_ffmpeg()
   luaunit.skipIf(not os.execute "command -v ffmpeg >/dev/null", "no ffmpeg")
end

function suite.test_the_key_records_and_quitting_saves()
   need_ffmpeg()
   local live <close>, sandbox = start(COUNTER)
   live:wait_for_color(300, 200, "0000ff")
   record_some(live)
   live:keys "ctrl+F12"
   wait_for_count(live, RECORDING, function(count)
      return count == 0
   end)
   record_some(live)
   live:quit()
   local frames = 0
   for _, name in ipairs { "s-001.mp4", "s-002.mp4" } do
      local command =
         { "ffmpeg", "-i", name, "-s", "1x1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-" }
      local pixels = sandbox:run(command).stdout
      luaunit.assertTrue(#pixels >= 9 and pixels:byte(-1) > 240 and pixels:byte(-3) < 15, name)
      frames = frames + #pixels // 3
   end
   luaunit.assertAlmostEquals(frames, select(2, live:stdout():gsub("fixed", "")), 3)
end

function suite.test_the_window_lives_while_ffmpeg_is_stuck_and_reports_its_failure()
   local tools = Sandbox.new()
   local stuck = "#!/bin/sh\nuntil [ -e %s ]; do sleep 0.05; done; echo 'Disk on fire' >&2; exit 1"
   tools:write("ffmpeg", stuck:format(Sandbox.quote(tools:path "go")))
   tools:run { "chmod", "+x", "ffmpeg" }
   local live <close> = start(COUNTER, { PATH = tools.folder .. ":" .. os.getenv "PATH" })
   live:wait_for_color(300, 200, "0000ff")
   live:keys "ctrl+F12"
   wait_for_count(live, RECORDING, more_than(30))
   live:keys "ctrl+h"
   live:wait_for_color(590, 200, "1a1c20")
   tools:write("go", "")
   live:wait_for_stderr "Disk on fire"
   expect.contains(live:stderr(), "cannot save s-001.mp4")
end

return suite
