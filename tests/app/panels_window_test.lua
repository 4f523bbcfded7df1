-- The panels, driven as a user would.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}

local function flat(parameters, color)
   return ("kernel void paint(write_only image2d_t out,\n%s\n) {\n%s\n}"):format(
      parameters,
      ("write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), (float4)(%s, 1));"):format(
         color
      )
   )
end

local RED = "float red // @param 0.2 0..1"

local function start(files, name, environment)
   local sandbox = Sandbox.new(files)
   return Live.start(sandbox, table.move({ name, "--size", "600x400" }, 1, 3, 1, environment or {})),
      sandbox
end

function suite.test_impatient_presses_of_f12_save_the_first_picture_once()
   local main = [[
local kiln = require "kiln"
local picture = kiln.buffer("uchar4", 32, 24)
print "loading"
while not io.open "go" do picture:read() end
kiln.frame(function()
   picture:fill { 0x33, 0x66, 0x99, 255 }
   kiln.show(picture)
end)
]]
   local live <close>, sandbox = start({ ["main.lua"] = main }, "main.lua")
   live:wait_for_output "loading"
   live:keys(("F12 "):rep(10) .. "F4")
   live:wait_for_log() -- So the presses before it have arrived.
   sandbox:write("go", "")
   live:wait("the screenshot", function()
      return sandbox:read "main-001.png"
   end)
   live:quit()
   luaunit.assertEquals(kiln.load(sandbox:path "main-001.png"):get(0, 0), { 51, 102, 153, 255 })
   luaunit.assertNil(sandbox:read "main-002.png")
end

function suite.test_slider_typed_entry_reset_and_a_new_parameter()
   local live <close>, sandbox = start({ ["flat.cl"] = flat(RED, "red, 0, 0") }, "flat.cl")
   live:wait_for_color("picture", "330000")
   live:slide("red", "max")
   live:wait_for_color("picture", "ff0000")
   live:click "number=red= reset"
   live:wait_for_color("picture", "330000")
   live:click "number=red= field"
   live:enter "0.6"
   live:wait_for_color("picture", "990000")
   live:click "number=red= field"
   live:enter "7"
   live:wait_for_pixels(Live.ERROR_COLOR, 0, { "picture", 0, 0, 600, 40 }) -- The refusal.

   sandbox:write("flat.cl", flat(RED:gsub(" //", ", //") .. "\nint lit // @toggle", "red, lit, 0"))
   live:click "toggle=lit="
   live:wait_for_color("picture", "99ff00")
end

function suite.test_presets()
   local sandbox
   do
      local live <close>, made = start({ ["flat.cl"] = flat(RED, "red, 0, 0") }, "flat.cl")
      sandbox = made
      live:wait_for_color("picture", "330000")
      live:slide("red", "max")
      live:click "preset name"
      live:enter "full red"
      live:wait("the file", function()
         return sandbox:read "flat.cl.presets.json"
      end)
      live:slide("red", "min")
      live:wait_for_color("picture", "000000")
      live:click "preset=full red"
      live:wait_for_color("picture", "ff0000")
   end
   local live <close> =
      Live.start(sandbox, { "flat.cl", "--size", "600x400", "--preset", "full red" })
   live:wait_for_color("picture", "ff0000")
end

local CLOCK = [[
   local kiln = require "kiln"
   local level = kiln.param("level", 51, { min = 0, max = 255, integer = true })
   local picture = kiln.buffer("uchar4", 3, 2)
   kiln.frame(function(frame)
      picture:fill { level.value, 0, 0, 255 }
      kiln.show(picture)
      print(("%d %.6f %.6f"):format(frame.index, frame.time, frame.dt))
   end)
]]

local function last_frame(live)
   local index, time, dt = live:stdout():match "(%d+) (%S+) (%S+)\n$"
   return { index = tonumber(index), time = tonumber(time), dt = tonumber(dt) }
end

function suite.test_pause_step_speed_and_reset()
   local live <close>, sandbox = start({ ["main.lua"] = CLOCK }, "main.lua")
   live:wait_for_output "\n5 "
   live:pause()
   local paused = last_frame(live)
   live:slide("level", "max")
   live:wait_for_color("picture", "ff0000")
   luaunit.assertEquals(last_frame(live), paused)
   sandbox:write("main.lua", (CLOCK:gsub("value, 0, 0", "value, 0, 9")))
   live:wait_for_color("picture", "ff0009")
   luaunit.assertEquals(last_frame(live), paused)

   live:keys "ctrl+Up F10"
   live:wait_for_output(("\n%d %%S+ 0.033333\n"):format(paused.index + 1))
   luaunit.assertAlmostEquals(last_frame(live).time, paused.time + 2 / 60, 1e-5)
   live:click "reset"
   live:wait_for_output "\n0 0.000000 0.033333\n$"
   luaunit.assertEquals(live:color_at "picture", "ff0009")
end

function suite.test_value_read_at_load_runs_the_script_again()
   local live <close> = start({
      ["main.lua"] = [[
         local kiln = require "kiln"
         local level = kiln.param("level", 51, { min = 0, max = 255 }).value
         local picture = kiln.buffer("uchar4", { { level, 0, 0, 255 } }, 1, 1)
         kiln.frame(function() kiln.show(picture) end)
      ]],
   }, "main.lua")
   live:wait_for_color("picture", "330000")
   live:slide("level", "max")
   live:wait_for_color("picture", "ff0000")
end

function suite.test_zoom_channels_screenshot_and_hiding()
   local live <close>, sandbox = start({
      ["main.lua"] = [[
         local kiln = require "kiln"
         local picture = kiln.buffer("float4", 600, 400)
         picture:fill { 0.2, 0.4, 0.6, 1 }
         picture:set(300, 200, { 0 / 0, 0, 0, 1 })
         picture:set(310, 200, { 1, 1, 1, 1 })
         kiln.show(picture)
         picture:fill(0) -- What was shown must stay as it was shown.
      ]],
   }, "main.lua")
   live:wait_for_color("picture", "ff00ff")
   luaunit.assertEquals(live:screenshot("picture"):count "ff00ff", 1)
   live:move("picture", "click --repeat 10 --delay 20 4")
   live:wait_for_pixels("ff00ff", 80, "picture")
   live:drag({ "picture", 400, 264 }, -50, 0)
   live:wait_for_color({ "picture", 254, 204 }, "ff00ff")
   live:keys "ctrl+0"
   live:wait_for_color({ "picture", 301, 200 }, "336699")

   live:keys "F12"
   live:wait("the screenshot", function()
      return sandbox:read "main-001.png"
   end)
   local saved = kiln.load(sandbox:path "main-001.png")
   luaunit.assertEquals(
      { saved.width, saved:get(0, 0), saved:get(300, 200) },
      { 600, { 51, 102, 153, 255 }, { 255, 0, 255, 255 } }
   )

   live:click "channel3" -- The green channel alone: 0.4 of the way through viridis.
   live:wait_for_color({ "picture", 310, 200 }, "fde725")
   luaunit.assertEquals(live:color_at "picture", "440154")

   live:keys "Tab"
   live:wait("the panels to go", function()
      return live:screenshot():count(Live.PANEL) == 0
   end)
end

function suite.test_named_views_stand_side_by_side()
   local live <close>, sandbox = start({
      ["main.lua"] = [[
         local kiln = require "kiln"
         kiln.show(kiln.buffer("uchar4", { { 9, 0, 0, 0 } }, 1, 1), { name = "one" })
         kiln.show(kiln.buffer("uchar4", { { 0, 9, 0, 0 } }, 1, 1), { name = "two" })
      ]],
   }, "main.lua")
   live:wait_for_color("picture", "090000")
   local second = { "picture", nth = 2 }
   live:wait_for_color(second, "000900")
   luaunit.assertEquals(live:locate(second)[2], live:locate("picture")[2], "their tops")
   sandbox:write("main.lua", (sandbox:read("main.lua"):gsub("[^\n]*one[^\n]*", "")))
   live:wait_until_gone(second)
   live:wait_for_color("picture", "000900")
end

function suite.test_inspector_shows_memory_as_it_was()
   local live <close>, sandbox = start({
      ["main.lua"] = [[
         local kiln = require "kiln"
         local program = kiln.compile [=[
            kernel void a(global float *x) { x[get_global_id(0)] = get_global_id(0); }
            kernel void b(global float *x) { x[get_global_id(0)] = -1; }]=]
         local x = kiln.buffer("float", 100)
         kiln.frame(function(frame) program.a(x, x); program.b(x, x); print(frame.index) end)
      ]],
   }, "main.lua")
   live:wait_for_output "\n2\n"
   live:keys "space F3"
   live:click "x" -- The first wire's tag.
   live:wait("the ramp's picture", function()
      local shot = live:screenshot "picture"
      return shot:count "440154" > 50 and shot:count "fde725" > 50
   end)
   live:find "mean" -- The figures push the button down.
   live:click "wire save"
   live:wait("the file", function()
      return sandbox:read "main-x-001.npy"
   end)
   luaunit.assertEquals(kiln.load(sandbox:path "main-x-001.npy"):read(97, 3), { 97, 98, 99 })
   local view = { live:find "picture" }
   local function view_pixels()
      return live:screenshot():crop(table.unpack(view)):pixels()
   end
   for _, tab in ipairs { "Histogram", "Table" } do
      local before = view_pixels()
      live:click(tab)
      live:wait("another view", function()
         return view_pixels() ~= before
      end)
   end
   luaunit.assertNotStrContains(live:stderr(), "[kiln]")
end

function suite.test_log_holds_print_and_printf_under_a_flood()
   local live <close> = start({
      ["main.lua"] = [[
         local kiln = require "kiln"
         for i = 1, 200000 do print("line", i) end
         for _ = 1, 9 do print() end
         kiln.compile([=[kernel void say(int n) { printf("%d from the kernel\n", n); }]=]).say(1, 42)
      ]],
   }, "main.lua")
   live:wait_for_output "42 from the kernel\n$"
   expect.contains(live:stdout(), "line\t1\n", "line\t200000\n")
   live:keys "F4"
   live:wait("the kernel's line alone in the log", function()
      local line = "42 from the kernel"
      return live:screenshot({ line, 0, -45, 200, 34 }):count(Live.PANEL) == 200 * 34
         and live:screenshot({ line, 0, 0, 200, 16 }):count(Live.PANEL) < 200 * 16 - 100
   end)
end

function suite.test_help_overlay_and_dropping_a_file()
   local live <close>, sandbox = start({
      ["flat.cl"] = flat(RED, "red, 0, 0"),
      ["other é.cl"] = flat(RED, "0, red, 0"),
   }, "flat.cl", { SHIM_DROP = ".drop" })
   local edge = { "picture", 4, 264 } -- The help leaves it shaded, but in sight.
   live:wait_for_color(edge, "330000")
   live:keys "F1"
   live:wait_for_color(edge, "130000")
   live:keys "Escape"
   live:wait_for_color(edge, "330000")
   sandbox:write(".drop", sandbox:path "other é.cl")
   live:wait_for_color(edge, "003300")
   sandbox:write("other é.cl", flat(RED, "0, 0, red"))
   live:wait_for_color(edge, "000033")
end

function suite.test_a_dropped_file_goes_to_a_file_parameter()
   local live <close>, sandbox = start({
      ["s.lua"] = [[local kiln = require "kiln"
         local path = kiln.param("color", "red.csv", { file = true }).value
         kiln.show(kiln.load(path, { type = "uchar4" }):as("uchar4", 1, 1))
         kiln.frame(function() end)]],
      ["red.csv"] = "51,0,0,255",
      ["bad.csv"] = "51,0",
      ["green é.csv"] = "0,51,0,255",
   }, "s.lua", { SHIM_DROP = ".drop" })
   live:wait_for_color("picture", "330000")
   sandbox:write(".drop", sandbox:path "bad.csv")
   live:wait_for_stderr "bad.csv"
   sandbox:write(".drop", sandbox:path "green é.csv")
   live:wait_for_color("picture", "003300")
end

function suite.test_a_file_control_takes_the_drop_on_it_and_has_a_chooser()
   local live <close>, sandbox = start({
      ["s.lua"] = [[local kiln, file = require "kiln", { file = true }
         local a, b = kiln.param("a", "a.png", file).value, kiln.param("b", "data/b.png", file).value
         print(a:match "[^/]*$", b:match "[^/]*$")]],
      ["data/chosen.png"] = "",
   }, "s.lua", { SHIM_DROP = ".drop" })
   live:move "text=b= browse"
   live:find "Choose a file, or drop one on this control"
   live:click "text=b= browse"
   live:click "chosen.png"
   live:wait_for_output "a.png\tchosen.png"
   live:move "text=b= browse"
   live:find "Choose a file, or drop one on this control"
   sandbox:write(".drop", sandbox:path "on.png")
   live:wait_for_output "a.png\ton.png"
   live:move_to_pixel(100, 100)
   live:wait_until_gone "Choose a file, or drop one on this control"
   sandbox:write(".drop", sandbox:path "beside.png")
   live:wait_for_output "beside.png\ton.png"
end

function suite.test_the_readout_has_labels_and_the_colour_of_its_pixel()
   local live <close> = start({
      ["s.lua"] = [[local kiln = require "kiln"
         kiln.show(kiln.buffer("uchar4", { { 9, 9, 9, 9 }, { 17, 34, 51, 255 } }, 2, 1))]],
   }, "s.lua")
   live:move { "picture", 450, 200 }
   live:wait_for_color({ "x", -13, 11 }, "112233")
   luaunit.assertTrue(live:find "g" < live:find "34" and live:find "34" < live:find "b")
   live:move { "picture", 150, 200 }
   live:wait_for_color({ "x", -13, 11 }, "090909")
end

function suite.test_hiding_the_panels_fills_the_window_and_showing_them_undoes_it()
   local live <close> = start({ ["flat.cl"] = flat(RED, "red, 0, 0") }, "flat.cl")
   live:find { "600 x 400", is_pattern = true }
   live:keys "F4 Tab"
   live:wait_for_pixels("330000", 864 * 460 - 1)
   live:keys "Tab"
   live:find { "600 x 400", is_pattern = true } -- Although the log has made the stage smaller.
end

function suite.test_a_paused_picture_ignores_the_pointer()
   local source = flat(RED:gsub(" //", ", //") .. "\nfloat2 mouse", "red, mouse.x > 500, 0")
   local live <close> = start({ ["flat.cl"] = source }, "flat.cl")
   live:move { "picture", 550, 264 }
   live:wait_for_color("picture", "33ff00")
   live:keys "space"
   live:move { "picture", 100, 264 }
   live:slide("red", "max")
   live:wait_for_color("picture", "ffff00")
end

function suite.test_controls_and_panels_come_back_in_the_window_alone()
   local sandbox
   do
      local live <close>, made = start({ ["flat.cl"] = flat(RED, "red, 0, 0") }, "flat.cl")
      sandbox = made
      live:wait_for_color("picture", "330000")
      live:slide("red", "max")
      live:keys "F4"
   end
   local live <close> = Live.start(sandbox, { "flat.cl", "--size", "600x400" })
   live:wait_for_color("picture", "ff0000")
   live:wait_for_log()
   sandbox:kiln { "run", "flat.cl", "--size", "2x2", "--out", "x.png" }
   luaunit.assertEquals(kiln.load(sandbox:path "x.png"):get(0, 0), { 51, 0, 0, 255 })
end

return suite
