-- The timeline panel in a real window.
local Live = require "support.live"
local Sandbox = require "support.sandbox"

local suite = {}

local SCRIPT = [[
local kiln = require "kiln"
local x = kiln.buffer("float", 2048, 1024)
kiln.frame(function()
   x:fill(0)
   print(package.loaded["kiln.features.timeline.model"] and "loaded" or "not loaded")
   io.stdout:flush()
end)
]]

function suite.test_it_is_not_even_loaded_until_f8_shows_it()
   local sandbox = Sandbox.new { ["main.lua"] = SCRIPT }
   local live <close> = Live.start(sandbox, { "main.lua", "--size", "700x400" })
   live:wait_for_output "not loaded"
   live:keys "F8"
   live:wait_for_pixels(Live.ACCENT, 50, "timeline tracks")
   local tracks = { live:find "timeline tracks" }
   live:keys "F8"
   live:wait("the timeline to go", function()
      return live:screenshot():count(Live.ACCENT, table.unpack(tracks)) == 0
   end)
   live:quit()
end

function suite.test_opened_during_a_pause_it_has_the_earlier_frames_and_the_paused_one()
   local sandbox = Sandbox.new { ["main.lua"] = SCRIPT }
   local live <close> = Live.start(sandbox, { "main.lua", "--size", "900x400" })
   live:wait_for_output(("not loaded\n"):rep(3))
   live:pause()
   local paused = sandbox:read(".widgets"):match " s  (frame %d+)\n"
   live:keys "F8"
   live:find { "^" .. paused .. ": .*, commands", is_pattern = true }
   live:find { "^fill  ", is_pattern = true }
   live:click { "timeline frames", 1, 40 }
   live:find "It ran before the timeline was opened. F10 steps one frame."
end

function suite.test_it_shows_the_load_of_a_script_without_frames()
   local sandbox = Sandbox.new { ["main.lua"] = 'require("kiln").buffer("float", 64):fill(1)' }
   local live <close> = Live.start(sandbox, { "main.lua", "--size", "700x400" })
   live:find "Up to date"
   live:keys "F8"
   live:find { "^load: .*, commands", is_pattern = true }
end

return suite
