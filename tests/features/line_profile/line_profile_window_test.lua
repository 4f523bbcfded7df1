-- The line profile in the window.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"

local suite = {}

local KERNEL = [[
kernel void paint(global float *picture, global int *count) {
    int x = get_global_id(0), y = get_global_id(1);
    picture[x * 64 + y] = x / 64.0f;
    if (x + y == 0)
        ++*count;
}
]]

local SCRIPT = [[
local kiln = require "kiln"
local paint, picture = kiln.program("paint.cl").paint, kiln.buffer("float", 64, 64)
local count = kiln.keep("count", kiln.buffer, "int", 1)
kiln.frame(function(frame)
   paint({ 64, 64, group = { 32, 1 } }, picture, count)
   kiln.show(picture)
   local is_loaded = package.loaded["kiln.features.line_profile.snapshot"] ~= nil
   print(("frame %d count %d %s"):format(frame.index, count:get(0), is_loaded))
end)
]]

function suite.test_the_panel_and_the_gutter_follow_each_save_and_leave_the_sketch_alone()
   local sandbox = Sandbox.new { ["main.lua"] = SCRIPT, ["paint.cl"] = KERNEL }
   local live <close> = Live.start(sandbox, { "main.lua" })
   live:wait_for_output "frame 3 count 4 false"
   live:keys "shift+F8"
   live:find { "^write: 32 sectors, spread over", is_pattern = true }
   live:click "advice 1"
   live:move "heat 3"
   live:find {
      "^paint%(%): .*4096 executions, 100%% active, 12%% coalesced, stride 64",
      is_pattern = true,
   }
   live:click "heat 5"
   live:find "write: 1 sector"
   live:click "heat 3"
   live:click "profile Cost picture"
   live:find "cost of paint()"

   sandbox:write("paint.cl", (KERNEL:gsub("x %* 64 %+ y", "y * 64 + x")))
   live:find "write: 4 sectors"
   live:find "Nothing stands out."
   live:pause()
   local frame, count = live:stdout():match ".*frame (%d+) count (%d+) true\n"
   luaunit.assertEquals(tonumber(count), frame + 1)
   live:keys "shift+F8"
   live:wait_until_gone "cost of paint()"
   live:wait_until_gone "heat 3"
end

return suite
