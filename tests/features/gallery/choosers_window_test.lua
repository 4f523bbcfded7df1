-- New, Open and Recent.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"

local equal = luaunit.assertEquals
local suite = {}

local function start(box, file)
   box:write("home/.keep", "")
   return Live.start(box, { file, HOME = box:path "home", XDG_STATE_HOME = box:path "state" })
end

local function sketches()
   return Sandbox.new { ["one.lua"] = "print 'one'", ["more/two.lua"] = "print 'two'" }
end

function suite.test_open_and_recent_keep_unsaved_text()
   local box = sketches()
   local live <close> = start(box, "one.lua")
   live:wait_for_output "one"
   live:keys "ctrl+e"
   live:wait_for_color({ "tab one.lua", 20, 0 }, Live.ACCENT)
   live:enter "print 'unsaved'"
   live:keys "ctrl+shift+o"
   live:click "more/"
   live:click "two.lua"
   live:wait_for_output "one\ntwo"
   live:keys "ctrl+shift+t"
   live:find "Recent sketches"
   live:keys "Return"
   live:wait_for_output "two\none"
   equal(box:read "one.lua", "print 'one'")
   live:keys "ctrl+s"
   live:wait_for_output "unsaved"
   equal(box:read "one.lua", "print 'unsaved'\nprint 'one'")
end

function suite.test_new_from_the_toolbar_replaces_nothing()
   local box = sketches()
   box:write("home/kiln-sketches/sketch/main.lua", "mine")
   local live <close> = start(box, "one.lua")
   live:click "sketches"
   live:click "Start a new sketch"
   live:find "~/kiln-sketches/sketch-2"
   live:keys "BackSpace BackSpace Return"
   live:find { "already has main.lua", is_pattern = true }
   live:enter "y"
   live:wait_for_stderr("Your sketch is in " .. box:path "home/kiln-sketches/sketchy")
   live:find "main.lua"
   equal(box:read "home/kiln-sketches/sketch/main.lua", "mine")
end

function suite.test_the_first_screen_offers_the_sketches_of_earlier_runs()
   local box = sketches()
   box:write("gone.lua", "print 'gone'")
   for _, file in ipairs { "more/two.lua", "one.lua", "more/two.lua", "gone.lua" } do
      local live <close> = start(box, file)
      live:wait_for_output "%a"
   end
   os.remove(box:path "gone.lua")
   box:write("state/kiln/sketches/damaged.json", '{ "sketch": 7')
   local live <close> = start(box)
   live:click "Recent"
   luaunit.assertTrue(select(2, live:find "two.lua") < select(2, live:find "one.lua"))
   equal(live:locate "gone.lua", nil)
   live:enter "one"
   live:wait_for_output "one"
end

return suite
