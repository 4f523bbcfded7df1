-- The editor in a real window, with real keys.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local luaunit = require "luaunit"

local equal = luaunit.assertEquals
local suite = {}

local CURRENT_TAB = { 20, 36, Live.ACCENT } -- Its top edge, while the editor has the keyboard.

local function start(sandbox)
   -- Fonts with no aliases, as in a container: code must still get one of fixed width.
   sandbox:write(
      "fonts.conf",
      "<fontconfig><dir>/usr/share/fonts/truetype/dejavu</dir>"
         .. '<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>'
   )
   local fonts = sandbox:path "fonts.conf"
   return Live.start(sandbox, { "main.lua", "--size", "800x400", FONTCONFIG_FILE = fonts })
end

local function open_editor(live)
   live:move(700, 18)
   live:keys "ctrl+e"
   live:wait_for_color(table.unpack(CURRENT_TAB))
end

local function type_text(live, text)
   live:xdotool("type -- %s", Sandbox.quote(text))
end

local function wait_for_file(live, name, content)
   live:wait(name .. " to be saved", function()
      return live.sandbox:read(name) == content
   end)
end

local function wait_for_question(live)
   live:wait("the question", function()
      return live:screenshot():color(700, 2) ~= "1a1c20" -- All else is shaded.
   end)
end

local function painting()
   return Sandbox.new {
      ["paint.cl"] = '#include "red.h"\nkernel void paint(global uchar4 *out) {'
         .. " out[get_global_id(0)] = (uchar4)(RED, 0, 9, 255); }\n",
      ["red.h"] = "#define RED 100\r\n",
      ["main.lua"] = [[
         local kiln = require "kiln"
         local program, picture = kiln.program "paint.cl", kiln.buffer("uchar4", 2, 2)
         kiln.frame(function(frame)
            program.paint(4, picture)
            kiln.show(picture)
            if next(frame.pressed) then print("the sketch saw " .. next(frame.pressed)) end
         end)
      ]],
   }
end

function suite.test_typing_saving_dragging_and_errors()
   local sandbox = painting()
   local live <close> = start(sandbox)
   live:wait_for_color(550, 200, "640009")
   open_editor(live)
   live:keys "ctrl+shift+Tab End ctrl+BackSpace"
   type_text(live, "200 // q")
   live:keys "ctrl+s"
   live:wait_for_color(550, 200, "c80009")
   equal(sandbox:read "red.h", "#define RED 200 // q\r\n")

   live:move(140, 78)
   live:xdotool "keydown ctrl mousedown 1 mousemove_relative 50 0"
   live:wait_for_color(550, 200, "d20009")
   live:xdotool "mousemove_relative 50 0 mouseup 1 keyup ctrl"
   live:wait_for_color(550, 200, "dc0009")
   equal(sandbox:read "red.h", "#define RED 200 // q\r\n")
   live:keys "ctrl+z"
   live:wait_for_color(550, 200, "c80009")
   equal(live:stdout():gsub("^the sketch saw ctrl\n", ""), "") -- That of Ctrl+E, before it opened.

   -- A click on the message opens the closed editor at the error.
   sandbox:write("red.h", "#define RED 50\nbad\n")
   live:keys "ctrl+e"
   local _, _, top = live:wait_for_error(true):count(Live.ERROR_COLOR, 13, 40, 1, 390)
   live:click(100, top + 20)
   live:wait("a mark", function()
      return live:screenshot():count(Live.ERROR_COLOR, 0, 66, 2, 60) > 20
   end)
   live:keys "ctrl+Home Down ctrl+x ctrl+s"
   live:wait_for_color(550, 200, "320009")
end

function suite.test_text_survives_kill_and_quitting_asks_under_an_endless_script()
   local script = 'print "looping" while true do require("kiln").finish() end\n'
   local sandbox = Sandbox.new { ["main.lua"] = script }
   do
      local live <close> = start(sandbox)
      live:wait_for_output "looping"
      open_editor(live)
      live:keys "ctrl+End minus minus x ctrl+q"
      wait_for_question(live)
      os.execute("kill -9 " .. live.pid)
      live:wait("the end", function()
         return live:status()
      end)
   end
   equal(sandbox:read "main.lua", script)
   local live <close> = start(sandbox)
   live:wait_for_color(5, 40, "131417") -- The editor has opened by itself.
   live:keys "ctrl+q"
   wait_for_question(live)
   live:keys "Return"
   live:wait("the exit", function()
      return live:status()
   end)
   equal({ live:status(), sandbox:read "main.lua" }, { 0, script .. "--x" })
end

function suite.test_text_survives_a_kernel_crash()
   luaunit.skipIf(expect.driver ~= "pocl", "a wild pointer is only safe on a CPU")
   local script = 'dofile "step.lua" require "trigger"\n'
   local sandbox =
      Sandbox.new { ["main.lua"] = script, ["step.lua"] = "print 'ready'", ["trigger.lua"] = "" }
   local live <close> = start(sandbox)
   live:wait_for_output "ready"
   open_editor(live)
   live:keys "minus minus a F4"
   live:wait_for_color(700, 400, "1a1c20") -- The log, so all keys have arrived.
   sandbox:write(
      "trigger.lua",
      [[require("kiln").compile("kernel void wild(long p) { *(global int *)p = 1; }").wild(1, 8)]]
   )
   live:wait_for_stderr "crashed"
   live:find_window()
   live:wait_for_color(table.unpack(CURRENT_TAB))
   sandbox:write("trigger.lua", "")
   live:keys "b ctrl+s"
   wait_for_file(live, "main.lua", "--ab" .. script)
end

function suite.test_other_keyboard_layouts()
   luaunit.skipIf(os.getenv "KILN_TEST_DISPLAY", "the display's layout is not the test's to change")
   local _ <close> = setmetatable({}, {
      __close = function()
         os.execute "setxkbmap us"
      end,
   })
   -- By key code. German: AltGr+7, ö, then z, which is where y is in the US, with Ctrl; Ctrl+Shift+7.
   -- Russian: the keys of a and b, then those of z and s with Ctrl.
   for _, case in ipairs {
      { "de", "92+16 47 65 37+29 37+50+16 37+39", "-- {ö" },
      { "ru", "20 20 38 65 56 37+52 37+39", "--ф" },
   } do
      assert(os.execute("setxkbmap " .. case[1]))
      local live <close> = start(Sandbox.new { ["main.lua"] = "" })
      live:move(700, 18)
      live:keys "37+26"
      live:wait_for_color(table.unpack(CURRENT_TAB))
      live:keys(case[2])
      wait_for_file(live, "main.lua", case[3])
      live:keys "37+24"
      live:wait("the exit", function()
         return live:status()
      end)
   end
end

return suite
