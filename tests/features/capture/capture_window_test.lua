-- A captured launch in the window.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local capturing = require "support.capturing"

local suite = {}

local PAINT = [[
kernel void paint(global uchar *rgb, int cols, int rows, uchar red) {
    int i = get_global_id(1) * cols + get_global_id(0);
    vstore3((uchar3)(red, 0, 200), i, rgb);
}
]]

local APPLICATION = [[
local kiln = require "kiln"
kiln.program("paint.cl").paint({ 12, 10 }, kiln.buffer("uchar", 400), 12, 10, 100)
]]

function suite.test_it_shows_its_picture_and_an_edit_that_changes_the_result()
   local box = Sandbox.new { ["paint.cl"] = PAINT, ["app.lua"] = APPLICATION }
   capturing.run(
      box,
      { "saved", "--kernel", "paint" },
      { Sandbox.KILN, "run", "--no-guard", "app.lua" }
   )
   local live <close> = Live.start(box, { "saved/main.lua" })
   live:wait_for_color("picture", "6400c8")
   box:write("saved/paint.cl", (PAINT:gsub("0, 200", "50, 200")))
   live:wait_for_color("picture", "6432c8")
   live:wait_for_stderr "warning: the result differs from expected/rgb.npy: rgb[1] is 50, not 0"
   live:slide("red", "min")
   live:wait_for_color("picture", "0032c8")
   live:click "picture"
   live:find "paint()"
   live:quit()
end

return suite
