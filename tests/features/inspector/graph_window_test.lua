local Live = require "support.live"
local Sandbox = require "support.sandbox"
local luaunit = require "luaunit"

local suite = {}

local RED, GREEN, YELLOW, BLACK = "ff0000", "00ff00", "ffff00", "000000"

local function thumbnail(title)
   return { title, 54, 60 }
end

function suite.test_thumbnails_the_main_view_and_the_source()
   local sandbox = Sandbox.new {
      ["main.cl"] = ("\n"):rep(100) .. [[
kernel void first(global float4 *x) { x[get_global_id(0)] = (float4)(1, 0, 0, 1); }
kernel void second(global float4 *x) { x[get_global_id(0)].y += 1; }]],
      ["main.lua"] = [[
         local kiln = require "kiln"
         local program, x = kiln.program "main.cl", kiln.buffer("float4", 16, 9)
         kiln.frame(function() program.first(#x, x); program.second(#x, x); kiln.show(x) end)]],
   }
   local live <close> = Live.start(sandbox, { "main.lua" })
   live:wait_for_color("picture", YELLOW)
   live:keys "F3"
   live:wait_for_color(thumbnail "first", RED)
   live:wait_for_color(thumbnail "second", YELLOW)
   live:click(thumbnail "first")
   live:click "Main view"
   live:wait_for_color("picture", RED)
   sandbox:write("main.cl", (sandbox:read("main.cl"):gsub("1, 0, 0, 1", "0, 0, 0, 1")))
   live:wait_for_color("picture", BLACK)
   live:wait_for_color(thumbnail "second", GREEN)
   live:move("second", "click --repeat 2 --delay 20 1")
   live:find { "^102:1", is_pattern = true }
   live:wait_for_color("picture", GREEN)
end

local function source(color)
   return ([[
// Gives one colour.
kernel void fill(write_only image2d_t dst) {
    write_imagef(dst, (int2)(get_global_id(0), get_global_id(1)), (float4)(%s, 1));
}]]):format(color)
end

local PATCH = [[
// @use lib/red.cl dst=a
// @use lib/green.cl dst=b
// @use lib/swap.cl src=a dst=out
]]

local function open_patch()
   local sandbox = Sandbox.new {
      ["lib/red.cl"] = source "1, 0, 0",
      ["lib/green.cl"] = source "0, 1, 0",
      ["lib/swap.cl"] = [[
// Exchanges red and green.
kernel void swap(read_only image2d_t src, write_only image2d_t dst) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, read_imagef(src, at).yxzw);
}]],
      ["main.cl"] = PATCH,
   }
   local live = Live.start(sandbox, { "main.cl" })
   live:wait_for_color("picture", GREEN)
   live:keys "F3"
   live:wait_for_color(thumbnail "swap", GREEN)
   return live, sandbox
end

local function hold_wire(live, from, to)
   live:move(from, "mousedown 1")
   live:move(to)
end

local function drag_wire(live, from, to)
   hold_wire(live, from, to)
   live:xdotool "mouseup 1"
end

function suite.test_wires_are_dragged_on_and_off_and_undone()
   local live <close>, sandbox = open_patch()
   drag_wire(live, { "dst", nth = 2 }, "src")
   live:wait_for_color("picture", RED)
   luaunit.assertEquals(sandbox:read "main.cl", (PATCH:gsub("src=a", "src=b")))
   live:wait_for_color(thumbnail "swap", RED)
   hold_wire(live, "src", { "src", 0, 50 })
   live:find "Release to disconnect"
   live:xdotool "mouseup 1"
   live:wait_for_color("picture", BLACK)
   luaunit.assertEquals(sandbox:read "main.cl", (PATCH:gsub(" src=a", "")))
   live:keys "ctrl+z ctrl+z"
   live:wait_for_color("picture", GREEN)
   live:wait_for_color(thumbnail "swap", GREEN)
   luaunit.assertEquals(sandbox:read "main.cl", PATCH)
   drag_wire(live, "src", "out")
   live:wait_for_color("picture", RED)
   luaunit.assertNotStrContains(sandbox:read "main.cl", "src=")
end

function suite.test_nodes_are_added_bypassed_and_deleted_and_a_cycle_is_refused()
   local live <close>, sandbox = open_patch()
   live:pause()
   live:click "Add kernel…"
   live:find { "^Type to find", is_pattern = true }
   live:enter "exchanges red"
   live:wait_for_color("picture", RED)
   live:wait_for_color(thumbnail "swap2", RED)
   local added = sandbox:read "main.cl"
   hold_wire(live, { "dst", nth = 4 }, "src")
   live:find { "^a cycle", is_pattern = true }
   live:xdotool "mouseup 1"
   live:click "swap2"
   live:click "Bypass"
   live:find "bypassed"
   live:wait_for_color("picture", GREEN)
   luaunit.assertEquals(sandbox:read "main.cl", (added:gsub("\n$", " bypass\n")))
   live:keys "a"
   live:find { "^Type to find", is_pattern = true }
   live:keys "Escape"
   live:wait_until_gone { "^Type to find", is_pattern = true }
   live:click "swap"
   live:keys "Delete"
   live:wait_for_color("picture", RED)
   luaunit.assertNotStrContains(sandbox:read "main.cl", "swap.cl src")
end

function suite.test_a_new_node_is_scrolled_into_sight()
   local live <close>, sandbox = open_patch()
   sandbox:write("main.cl", PATCH .. ("// @use lib/swap.cl src=out dst=out\n"):rep(15))
   live:wait_for_color(thumbnail "swap16", RED)
end

return suite
