-- The editor in a real window, with real keys.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local luaunit = require "luaunit"

local equal = luaunit.assertEquals
local suite = {}

local TAB_EDGE = { "tab main.lua", 20, 0 } -- Lit while the editor has the keyboard.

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
   live:move "main.lua"
   live:keys "ctrl+e"
   live:wait_for_color(TAB_EDGE, Live.ACCENT)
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
   live:wait_for_panel "Save before quitting?"
   live:wait("the shade", function()
      return live:color_at { "help", 0, -3 } ~= Live.PANEL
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
   live:wait_for_color("picture", "640009")
   open_editor(live)
   live:keys "ctrl+shift+Tab End ctrl+BackSpace"
   type_text(live, "200 // q")
   live:keys "ctrl+s"
   live:wait_for_color("picture", "c80009")
   equal(sandbox:read "red.h", "#define RED 200 // q\r\n")

   live:move "200"
   live:xdotool "keydown ctrl mousedown 1 mousemove_relative 50 0"
   live:wait_for_color("picture", "d20009")
   live:xdotool "mousemove_relative 50 0 mouseup 1 keyup ctrl"
   live:wait_for_color("picture", "dc0009")
   equal(sandbox:read "red.h", "#define RED 200 // q\r\n")
   live:keys "ctrl+z"
   live:wait_for_color("picture", "c80009")
   equal(live:stdout():gsub("^the sketch saw ctrl\n", ""), "") -- That of Ctrl+E, before it opened.

   -- A click on the message opens the closed editor at the error.
   sandbox:write("red.h", "#define RED 50\nbad\n")
   live:keys "ctrl+e"
   live:wait_until_gone "editor text"
   live:wait_for_error(true)
   live:click { "^red%.h:2:", is_pattern = true }
   live:wait_for_pixels(Live.ERROR_COLOR, 20, { "editor text", 0, 0, 2, 60 }) -- The line's mark.
   live:keys "ctrl+Home Down ctrl+x ctrl+s"
   live:wait_for_color("picture", "320009")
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
   live:wait_for_color({ "tab main.lua", 5, 4 }, "131417") -- The editor has opened by itself.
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
   live:wait_for_log() -- So all keys have arrived.
   sandbox:write(
      "trigger.lua",
      [[require("kiln").compile("kernel void wild(long p) { *(global int *)p = 1; }").wild(1, 8)]]
   )
   live:wait_for_stderr "crashed"
   live:find_window()
   live:wait_for_color(TAB_EDGE, Live.ACCENT)
   sandbox:write("trigger.lua", "")
   live:keys "b ctrl+s"
   wait_for_file(live, "main.lua", "--ab" .. script)
end

function suite.test_missing_characters_come_from_other_fonts_and_keep_to_their_cells()
   -- DejaVu Sans has Hebrew, and its monospace font does not. Two boxes would look the same.
   local pairs_by_cells = { { "א", "ב" } }
   local pipe <close> = assert(io.popen "fc-list :charset=65e5")
   pairs_by_cells[2] = pipe:read "l" and { "日", "本" } or nil
   local sandbox = Sandbox.new { ["main.lua"] = "\n--x\n--א ב 日 本" }
   local live <close> = Live.start(sandbox, { "main.lua", "--size", "800x400" })
   open_editor(live)
   local cell = select(3, live:find "--x") // 3
   for cells, pair in ipairs(pairs_by_cells) do
      equal(select(3, live:find(pair[1])), cells * cell)
      luaunit.assertNotEquals(live:screenshot(pair[1]):pixels(), live:screenshot(pair[2]):pixels())
   end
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
      { "de", "92+16 47 65 37+29 37+50+16 37+39", "-- {ö}" },
      { "ru", "20 20 38 65 56 37+52 37+39", "--ф" },
   } do
      assert(os.execute("setxkbmap " .. case[1]))
      local live <close> = start(Sandbox.new { ["main.lua"] = "" })
      live:move "main.lua"
      live:keys "37+26"
      live:wait_for_color(TAB_EDGE, Live.ACCENT)
      live:keys(case[2])
      wait_for_file(live, "main.lua", case[3])
      live:keys "37+24"
      live:wait("the exit", function()
         return live:status()
      end)
   end
end

return suite
