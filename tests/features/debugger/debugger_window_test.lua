-- The debugger in the window.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"

local suite = {}

-- Each frame adds 1 to `count`, so a frame that ran twice would show.
local SCRIPT = [[
local kiln = require "kiln"
local program = kiln.program "paint.cl"
local count = kiln.keep("count", kiln.buffer, "int", 1)
local field, picture = kiln.buffer("float", 10, 10), kiln.buffer("float4", 10, 10)
kiln.frame(function(frame)
   program.prepare(field, field, count)
   program.paint(picture, picture, field)
   kiln.show(picture)
   print(("frame %d count %d"):format(frame.index, count:get(0)))
   io.stdout:flush()
end)
]]

local KERNELS = [[
float twice(float x) {
    return 2 * x;
}
kernel void paint(global float4 *picture, global const float *field) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < 5; i++)
        sum += twice(i);
    if (x > 100)
        sum = 0;
    picture[(9 - y) * 10 + x] = sum / 40 + field[y * 10 + x];
}
kernel void prepare(global float *field, global int *count) {
    int i = get_global_id(1) * 10 + get_global_id(0);
    field[i] = sqrt(i == 7 ? -1.0f : 0.0f);
    if (i == 0) ++*count;
}
]]

local function start(kernels, script)
   local sandbox =
      Sandbox.new { ["main.lua"] = script or SCRIPT, ["paint.cl"] = kernels or KERNELS }
   return Live.start(sandbox, { "main.lua" }), sandbox
end

-- The picture is square, and centred.
local function point_at(live, x, y, and_then)
   local left, top, w, h = live:find "picture"
   local size = math.min(w, h) // 10
   live:move_to_pixel(
      left + w // 2 + (x - 5) * size + size // 2,
      top + h // 2 + (y - 5) * size + size // 2,
      and_then
   )
end

local function assert_untouched(live)
   live:wait_until_idle()
   local frame, count = live:stdout():match ".*frame (%d+) count (%d+)\n"
   luaunit.assertEquals(tonumber(count), frame + 1)
end

function suite.test_a_click_shows_the_writer_and_keys_step_through_it()
   local live <close>, sandbox = start()
   live:wait_for_output "frame 3"
   point_at(live, 3, 2, "click 1")
   live:find "It wrote picture[23]."
   live:find "3, 7"
   live:find "x = 3,  y = 7"
   live:find "turn 5/5  i = 4"
   live:find "false"
   live:find "neighbour 4, 7"

   live:keys "shift+F9 shift+F9 shift+F9 ctrl+F9"
   live:find "Paused"
   live:find "paint.cl:2"
   live:find "returns 8.0"
   live:keys "ctrl+shift+F9"
   live:wait_until_gone "frame 2"
   live:drag({ "^turns %d+$", is_pattern = true }, -20, 0)
   live:find { "^turn 2/5", is_pattern = true }
   live:find "sum = 2.0"

   sandbox:write("paint.cl", "\n\n" .. KERNELS:gsub("2 %* x", "3 * x"))
   live:find "sum = 3.0"
   live:find "paint.cl:10"
   live:click "neighbour 4, 7"
   live:find "x = 4,  y = 7"
   live:click "debug expression"
   live:enter "twice(x + i)"
   live:find "15.0"
   assert_untouched(live)
   live:click "debug close"
   live:wait_until_gone "x = 4,  y = 7"
end

function suite.test_the_pointer_shows_a_value_and_its_picture_and_sets_a_breakpoint()
   local live <close> = start()
   live:wait_for_output "frame 3"
   live:pause()
   point_at(live, 3, 2, "click 1")
   live:find "x = 3,  y = 7"
   live:move { "twice", nth = 2 }
   live:find { "^twice%(i%) = 8.0", is_pattern = true }
   live:move({ "get_global_id", nth = 1 }, "click 3")
   live:find "get_global_id(0)"
   live:click "Hide picture"
   live:wait_until_gone "get_global_id(0)"

   local _, y = live:middle_of "returns 8.0"
   live:move_to_pixel(live:find "breakpoints" + 6, y, "click 1")
   live:keys "shift+F5 shift+F5"
   live:find "returns 6.0"
   live:keys "F5"
   live:find "returns 8.0"
   assert_untouched(live)
end

function suite.test_one_key_goes_from_a_magenta_pixel_to_an_earlier_launch()
   local live <close> = start()
   live:wait_for_output "frame 3"
   point_at(live, 7, 9)
   live:find { "F5 finds the cause", is_pattern = true }
   live:keys "n"
   live:find "sqrt(i == 7 ? -1.0f : 0.0f) makes NaN, from i == 7 ? -1.0f : 0.0f = -1.0"
   live:find "prepare()"
   live:click "debug close"
   live:keys "ctrl+e F3"
   live:find { "NaN", nth = 2 }
   live:click "field"
   live:click "Table"
   live:find { "^ %(2,", is_pattern = true } -- The rows are read between frames.
   live:click { "table cells", 20, 2 * 18 + 9 }
   live:find "It wrote field[2]."
   assert_untouched(live)
end

function suite.test_a_failed_check_opens_at_its_statement_and_leaves_the_state()
   local live <close>, sandbox = start()
   live:wait_for_output "frame 3"
   sandbox:write("paint.cl", (KERNELS:gsub("y %* 10 %+ x", "y * 10 + x + 1")))
   live:click "Debug (F5)"
   live:find { "^out%-of%-bounds read of field%[100%]", is_pattern = true }
   live:find "x = 9,  y = 9"
   sandbox:write("paint.cl", KERNELS)
   local failed = live:stdout():match ".*frame (%d+)"
   local count = live:wait_for_output(("frame %d count (%%d+)"):format(failed + 3))
   luaunit.assertEquals(tonumber(count), failed + 3 + 2) -- The frame that failed has counted once.
end

function suite.test_a_click_on_a_point_and_local_memory()
   local live <close> = start(
      [[
kernel void place(global float4 *points) {
    local float tile[3];
    tile[get_local_id(0)] = get_local_id(0) - 1.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    points[(get_global_id(0) + 1) % 3] = (float4)(tile[get_local_id(0)], 0, 0, 1);
}]],
      [[
local kiln = require "kiln"
local points = kiln.buffer("float4", 3)
kiln.program("paint.cl").place({ 3, group = 3 }, points)
kiln.points(points, { size = 20, color = "#00ff00" })]]
   )
   live:wait_for_pixels("00ff00", 300)
   live:click "picture"
   live:find "It wrote points[2]."
   live:find "Local memory at barrier 1"
   live:find "-1.0"
end

return suite
