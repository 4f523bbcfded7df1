-- Guards and watched values in the window.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local luaunit = require "luaunit"

local suite = {}

-- Each launch adds 1 to every pixel, so a frame that ran twice would show in the count.
local SCRIPT = [[
local kiln = require "kiln"
local program = kiln.program "count.cl"
local counts = kiln.keep("counts", kiln.buffer, "int", 10, 10)
kiln.frame(function(frame)
   program.count(counts, counts)
   kiln.show(counts, { range = { -2, -1 }, colormap = "gray" })
   print(("frame %d count %d"):format(frame.index, counts:get(0)))
   io.stdout:flush()
end)
]]

local function kernel(extra)
   return ([[
#include <kiln/debug.h>
kernel void count(global int *counts) {
    int i = get_global_id(1) * 10 + get_global_id(0);
    WATCH((float4)(0, 0, 1, i));
    WATCH(++counts[i]);
    %s
}
]]):format(extra)
end

local function last_frame(live)
   local frame, count = live:stdout():match ".*frame (%d+) count (%d+)\n"
   return tonumber(frame), tonumber(count)
end

local function wait_for_frames(live)
   local before = last_frame(live) or 0
   live:wait("more frames", function()
      return (last_frame(live) or 0) > before + 3
   end)
end

function suite.test_a_finding_pauses_the_sketch_and_a_save_resumes_it_with_its_buffers()
   local sandbox = Sandbox.new { ["main.lua"] = SCRIPT, ["count.cl"] = kernel "" }
   local live <close> = Live.start(sandbox, { "main.lua", "--size", "400x400" })
   wait_for_frames(live)
   for failures, case in ipairs {
      {
         "if (i == 0) counts[100] = 1;",
         "count.cl:6:17: error: out-of-bounds write to counts[100] in count(): counts has 100 ints",
      },
      { "ASSERT(i != 42);", "count.cl:6:5: error: ASSERT(i != 42) failed in count()" },
   } do
      sandbox:write("count.cl", kernel(case[1]))
      live:wait_for_stderr(case[2])
      live:wait_for_error(true)
      sandbox:write("count.cl", kernel "")
      live:wait_for_error(false)
      wait_for_frames(live)
      local frame, count = last_frame(live)
      luaunit.assertEquals(count, frame + 1 + failures) -- Each failed frame ran once.
   end
end

function suite.test_a_click_shows_a_work_item_without_moving_a_paused_sketch()
   local sandbox = Sandbox.new { ["main.lua"] = SCRIPT, ["count.cl"] = kernel "" }
   local live <close> = Live.start(sandbox, { "main.lua", "--size", "400x400" })
   wait_for_frames(live)
   live:click { "picture", 3 * 40 + 20, 2 * 40 + 20 }
   live:wait_for_output "count%(%), work%-item %(3, 2%).*counts%[i%] = %d+\n"
   expect.contains(live:stdout(), "count.cl:4: (float4)(0, 0, 1, i) = {0.0, 0.0, 1.0, 23.0}")

   -- The click has also opened the editor and the debugger.
   live:find "debug item"
   live:keys "space ctrl+e ctrl+shift+d"
   live:wait_until_gone "debug item"
   live:click { "picture", 7 * 40 + 20, 9 * 40 + 20 }
   local watched = live:wait_for_output "work%-item %(7, 9%).-%+%+counts%[i%] = (%d+)\n"
   local frame, count = last_frame(live)
   luaunit.assertEquals({ tonumber(watched), count }, { count, frame + 1 })

   live:find "debug item"
   live:keys "ctrl+e ctrl+shift+d"
   live:wait_until_gone "debug item"
   luaunit.assertEquals(live:screenshot():count "0000ff", 0)
   live:click "Show" -- Beside the first value.
   live:wait_for_pixels("0000ff", 30000)
   live:click "watch clear"
   live:wait("the picture to go", function()
      return live:screenshot():count "0000ff" == 0
   end)
   luaunit.assertEquals({ last_frame(live) }, { frame, count })
end

function suite.test_repeated_launches_of_a_kernel_are_numbered()
   local script = SCRIPT:gsub("   program.count.-\n", "%0%0")
   local sandbox = Sandbox.new { ["main.lua"] = script, ["count.cl"] = kernel "" }
   local live <close> = Live.start(sandbox, { "main.lua", "--size", "400x700", "--item", "3,2" })
   local _, first = live:find "count() #1  item 3, 2"
   local _, second = live:find "count() #2  item 3, 2"
   luaunit.assertTrue(first < second)
   sandbox:write("main.lua", SCRIPT)
   live:find "count()  item 3, 2"
end

return suite
