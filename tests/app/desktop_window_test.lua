-- Kiln among other windows: under openbox, or on Wayland if KILN_TEST_DESKTOP is weston.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local crashes = require "support.crashes"
local desktops = require "support.desktop"
local expect = require "support.expect"
local luaunit = require "luaunit"

local equal = luaunit.assertEquals
local suite = {}

local IS_WAYLAND = desktops.NAME == "weston"
local BLUE, GREEN = "2080c0", "20c040"

local SCRIPT = [[
local kiln = require "kiln"
local picture = kiln.buffer("uchar4", 4, 2)
picture:fill { %s, 255 }
kiln.frame(function(frame)
   kiln.show(picture)
   print(("%s %%d %%dx%%d at %%d,%%d a=%%s"):format(
      frame.index, frame.width, frame.height, frame.mouse.x // 1, frame.mouse.y // 1, frame.keys.a))
end)
]]

local function script(color)
   return SCRIPT:format(color:gsub("..", "0x%0,"):sub(1, -2), color)
end

local function start_desktop(scale)
   luaunit.skipIf(os.getenv "KILN_TEST_DISPLAY", "it needs a display with no window manager")
   return desktops.start(IS_WAYLAND and "weston" or "openbox", scale)
end

local function start(desktop, arguments)
   local sandbox = Sandbox.new { ["main.lua"] = script(BLUE), ["k.cl"] = crashes.KERNELS }
   arguments = arguments or { "main.lua", "--size", "400x200", "--hide-ui" }
   arguments.SHIM_GLFW_ERRORS = "1"
   return Live.start(sandbox, arguments, desktop)
end

local function last_frame(live)
   return live:stdout():sub(-200):match "([^\n]*)\n$" or ""
end

local function wait_for_frame(live, pattern)
   return live:wait("a frame like " .. pattern, function()
      return last_frame(live):match(pattern)
   end)
end

local function wait_for_frames(live, count)
   local first = tonumber(wait_for_frame(live, "^%x+ (%d+)"))
   live:wait(count .. " more frames", function()
      return (tonumber(last_frame(live):match "^%x+ (%d+)") or 0) >= first + count
   end)
end

-- The window, the frame and the picture, which is twice as wide as high, all have that size.
local function wait_for_size(live, width, height)
   wait_for_frame(live, (" %dx%d "):format(width, height))
   live:wait(("a picture of %dx%d"):format(width, height), function()
      local shot = live:screenshot()
      return shot.width == width
         and shot.height == height
         and shot:count(BLUE, 0, height // 2, width, 1) == math.min(width, 2 * height)
   end)
end

local function screen_size(live)
   local width, height = live:xdotool("getdisplaygeometry"):match "(%d+) (%d+)"
   return tonumber(width), tonumber(height)
end

local function maximize(live)
   live.desktop:toggle_maximized(live)
   local width, height = wait_for_frame(live, " (%d%d%d%d+x%d+) "):match "(%d+)x(%d+)"
   wait_for_size(live, tonumber(width), tonumber(height))
   return tonumber(width), tonumber(height)
end

local function crash(live)
   luaunit.skipIf(expect.driver ~= "pocl", "wild pointers are for a CPU only")
   live.crashes = (live.crashes or 0) + 1
   local main = 'require "kiln".program "k.cl".wild(1, require "kiln".null) -- '
   live.sandbox:write("main.lua", main .. live.crashes)
   live:wait("the crash", function()
      return select(2, live:stderr():gsub("a kernel crashed", "")) == live.crashes
   end)
end

local function crash_and_mend(live)
   crash(live)
   live:find_window()
   local printed = #live:stdout()
   live.sandbox:write("main.lua", script(BLUE))
   live:wait("a new frame", function()
      return #live:stdout() > printed
   end)
end

function suite.test_opening_is_quiet_and_names_the_desktop_entry()
   local desktop <close> = start_desktop()
   local live <close> = start(desktop)
   wait_for_size(live, 400, 200)
   luaunit.assertStrMatches(live:stderr(), "kiln: note: [^\n]*\n")
   equal(desktop:title(live), "main.lua - Kiln")

   local maps = desktop:run(("cat /proc/%s/maps"):format(live.pid))
   local glfw, wanted = maps:match "/[^\n]*libglfw[^\n]*", os.getenv "KILN_TEST_GLFW" or ""
   if wanted ~= "" then
      equal(glfw .. "\n", desktop:run("realpath " .. Sandbox.quote(wanted)))
   end
   if not (IS_WAYLAND and glfw:find "%.so%.3%.3$") then -- Which cannot set an app id.
      local entry = ("%s/share/%s.desktop"):format(Sandbox.ROOT, desktop:app_id(live))
      expect.contains(desktop:run("cat " .. Sandbox.quote(entry)), "\nExec=kiln live")
   end
end

function suite.test_a_hidden_window_runs_reloads_and_records()
   local desktop <close> = start_desktop()
   local live <close> = start(desktop)
   wait_for_size(live, 400, 200)
   live:keys "ctrl+F12"
   live:wait("the movie", function()
      return desktop:run("ls -A " .. Sandbox.quote(live.sandbox.folder)):find "mp4"
   end)
   desktop:hide(live)
   wait_for_frames(live, 20)
   live.sandbox:write("main.lua", script(GREEN))
   wait_for_frame(live, GREEN)
   wait_for_frames(live, 20)
   desktop:show(live)
   live:wait_for_color("picture", GREEN)
   live:quit()

   local movie = Sandbox.quote(live.sandbox:path "main-001.mp4")
   local frames = desktop:run(
      "ffprobe -v error -count_frames -show_entries stream=nb_read_frames -of csv=p=0 " .. movie
   )
   luaunit.assertTrue(tonumber(frames) >= 40, frames)
end

function suite.test_hiding_releases_keys()
   local desktop <close> = start_desktop()
   local live <close> = start(desktop)
   wait_for_size(live, 400, 200)
   live:xdotool "keydown a"
   wait_for_frame(live, "a=true")
   desktop:hide(live)
   live:xdotool "keyup a"
   wait_for_frame(live, "a=false")
   desktop:show(live)
end

function suite.test_the_layout_follows_fullscreen_maximizing_and_resizing()
   local desktop <close> = start_desktop()
   local live <close> = start(desktop)
   wait_for_size(live, 400, 200)
   live:keys "F11"
   wait_for_size(live, screen_size(live))
   live:keys "F11"
   wait_for_size(live, 400, 200)
   live:keys "--delay 4 F11 x F11 x F11" -- GLFW would take presses in a row for a held key.
   wait_for_size(live, screen_size(live))
   live:keys "F11"
   wait_for_size(live, 400, 200)

   local width, height = maximize(live)
   live:keys "F11"
   wait_for_size(live, screen_size(live))
   live:keys "F11"
   wait_for_size(live, width, height)
   desktop:toggle_maximized(live)
   wait_for_size(live, 400, 200)

   live:resize(600, 340)
   wait_for_size(live, 600, 340)
end

function suite.test_the_gallery_comes_back_from_fullscreen()
   local desktop <close> = start_desktop()
   local live <close> = start(desktop, {})
   local function top_right(shot)
      return shot.width == 1280 and shot:crop(shot.width - 300, 0, 300, 200):pixels()
   end
   local before = live:wait("the gallery", function()
      local shot = live:screenshot()
      return shot:count(Live.ACCENT) > 0 and top_right(shot)
   end)
   live:keys "F11"
   live:wait("fullscreen", function()
      return live:screenshot().width == screen_size(live)
   end)
   live:keys "F11"
   live:wait("the same gallery", function()
      return top_right(live:screenshot()) == before
   end)
end

function suite.test_a_restart_keeps_the_size_and_the_way_back_to_it()
   local desktop <close> = start_desktop()
   local live <close> = start(desktop)
   wait_for_size(live, 400, 200)
   live:resize(600, 340)
   wait_for_size(live, 600, 340)
   crash_and_mend(live)
   wait_for_size(live, 600, 340)

   live:keys "F11"
   wait_for_size(live, screen_size(live))
   crash_and_mend(live)
   wait_for_size(live, screen_size(live))
   live:keys "F11"
   wait_for_size(live, 600, 340)

   local width, height = maximize(live)
   crash_and_mend(live)
   wait_for_size(live, width, height)
   live:keys "F11"
   wait_for_size(live, screen_size(live))
   crash_and_mend(live)
   wait_for_size(live, screen_size(live))
   live:keys "F11"
   wait_for_size(live, width, height)
   desktop:toggle_maximized(live)
   wait_for_size(live, 600, 340)

   desktop:hide(live)
   crash_and_mend(live)
   wait_for_size(live, 600, 340)
end

function suite.test_sizes_are_pixels_on_a_dense_monitor()
   local desktop <close> = start_desktop(2)
   do
      local live <close> = start(desktop)
      wait_for_size(live, 400, 200)
      luaunit.assertStrMatches(live:stdout(), BLUE .. " 0 400x200 .*")
      live:move { "picture", 350, 50 }
      wait_for_frame(live, "at 3,0")
      live:move { "picture", 150, 150 }
      wait_for_frame(live, "at 1,1")
      crash_and_mend(live)
      wait_for_size(live, 400, 200)
   end
   for _, case in ipairs {
      { { "main.lua", "--size", "400x200" }, 2 * (400 + 264), 2 * (200 + 60), top = 72 },
      { { "main.lua", "--size", "400x200", KILN_SCALE = "1" }, 400 + 264, 200 + 60, top = 36 },
   } do
      local live <close> = start(desktop, case[1])
      live:wait_for_color("picture", BLUE)
      local shot = live:screenshot()
      equal({ shot.width, shot.height }, { case[2], case[3] })
      equal(select(3, shot:count(BLUE, 100, 0, 1)), case.top)
      wait_for_frames(live, 5)
      equal(last_frame(live):match "%d+x%d+", "400x200")
   end
end

function suite.test_the_window_has_a_minimum_size()
   luaunit.skipIf(IS_WAYLAND, "Weston ignores it during a drag, and GLFW 3.3 follows Weston")
   local desktop <close> = start_desktop()
   local live <close> = start(desktop, { "main.lua", "--size", "500x400" })
   live:wait_for_color("picture", BLUE)
   live:resize(300, 200)
   wait_for_frame(live, (" %dx%d "):format(640 - 264, 400 - 60))
end

local function open_editor(desktop)
   local sandbox = Sandbox.new { ["main.lua"] = "" }
   local arguments = { "main.lua", "--size", "800x400", SHIM_GLFW_ERRORS = "1" }
   local live = Live.start(sandbox, arguments, desktop)
   live:keys "ctrl+e"
   live:wait_for_color({ "tab main.lua", 20, 0 }, Live.ACCENT)
   live:move "editor text" -- The pointer takes another shape here.
   return live, sandbox
end

function suite.test_the_clipboard_goes_both_ways_and_survives_a_reader_that_leaves()
   local desktop <close> = start_desktop()
   local live <close>, sandbox = open_editor(desktop)
   local text = ("-- größer als eine Pipe, λ\n"):rep(20000)
   desktop:copy(text)
   live:keys "ctrl+v"
   live:keys "minus minus ctrl+s"
   text = text .. "--"
   live:wait("the pasted text", function()
      return sandbox:read "main.lua" == text
   end)
   live:keys "ctrl+a ctrl+c"
   local function wait_for_copy()
      live:wait("the copied text", function()
         return desktop:run(desktop.PASTE) == text
      end)
   end
   wait_for_copy()
   equal(desktop:run(desktop.PASTE .. " | head -c 2"), "--")
   wait_for_copy()
   live:quit()
end

function suite.test_kiln_ends_with_the_compositor_and_unsaved_text_is_kept()
   luaunit.skipIf(not IS_WAYLAND, "the display is shared")
   local desktop <close> = start_desktop()
   local live <close>, sandbox = open_editor(desktop)
   local function is_kept()
      return desktop:run('cat "$XDG_STATE_HOME"/kiln/unsaved/*.txt'):find "\n%-%-kept\n"
   end
   live:keys "minus minus k e p t"
   live:wait("the text", is_kept)
   desktop.compositor:close()
   live:wait("the exit", function()
      return live:status()
   end)
   equal({ live:status(), sandbox:read "main.lua" }, { 1, "" })
   expect.contains(live:stderr(), "kiln: lost the connection to the Wayland compositor\n")
   luaunit.assertNotNil(is_kept())
end

function suite.test_a_restart_keeps_its_desktop_and_takes_the_keyboard_only_if_it_had_it()
   luaunit.skipIf(IS_WAYLAND, "the compositor decides")
   local desktop <close> = start_desktop()
   local live <close> = start(desktop)
   desktop:spawn { "xedit", "-title", "other" }
   local function find(title)
      return live:wait(title, function()
         local id = desktop:run("wmctrl -l"):match("(0x%x+)[^\n]* " .. title .. "\n")
         return id and tostring(tonumber(id))
      end)
   end
   local other = find "other"
   -- Nil stands for Kiln's window, which changes.
   local function wait_for_focus(window)
      live:wait("the focus", function()
         return live:xdotool "getactivewindow 2>&1" == (window or live.window) .. "\n"
      end)
   end
   local function crash_with_focus_in(window)
      live:xdotool("windowactivate %s", window or live.window)
      wait_for_focus(window)
      crash(live)
      live.window = find "Kiln"
      live:wait_until_idle() -- Until then it might take the focus.
      wait_for_focus(window)
   end
   crash_with_focus_in(other)
   crash_with_focus_in(nil)
   live:keys "F11"
   live:wait("fullscreen", function()
      return live:xdotool("getwindowgeometry %s", live.window):find(screen_size(live) .. "x")
   end)
   crash_with_focus_in(other)
   live:xdotool("set_desktop_for_window %s 2", live.window)
   crash_with_focus_in(other)
   luaunit.assertEquals(live:xdotool("get_desktop_for_window %s", live.window), "2\n")
   desktop:show(live)
end

return suite
