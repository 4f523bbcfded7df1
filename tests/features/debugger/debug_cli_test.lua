-- kiln debug, from standard input.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local luaunit = require "luaunit"

local suite = {}

local box = Sandbox.new {
   ["square.h"] = [[
float square(float v) {
    float result = v * v;
    return result;
}
]],
   ["sums.cl"] = [[
#include "square.h"
#define SCALE 2.0f
kernel void sums(global float *out, global const float *in, int n) {
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++) {
        // A comment.
        sum += square(in[k] + i) * SCALE;
    }
    out[i] = sum;
}
kernel void shift(global float *out, int by) {
    int i = get_global_id(0);
    out[i + by] = 1;
}
kernel void spin(global float *out) {
    for (uint turn = 1; turn; turn |= 1)
        turn += 2;
    *out = 1;
}
]],
   ["main.lua"] = [[
local kiln = require "kiln"
local program = kiln.program "sums.cl"
local x, out = kiln.buffer("float", { 0, 1, 2, 3 }), kiln.buffer("float", 4, 2)
require("kiln.algo").sum(x)
program.sums(out, out, x, 3)
kiln.frame(function(frame)
   program.shift(#out - 2, out, math.min(frame.index, arg[1] == "far" and 3 or 2))
   if arg[1] == "spin" then program.spin(1, out) end
end)
]],
}

local function debug(input, ...)
   local result = box:kiln({ "debug", "main.lua", ... }, (input:gsub("; ", "\n")))
   luaunit.assertEquals(result.status, 0, result.stderr)
   return result.stdout, result.stderr
end

function suite.test_a_session_reads_as_gdb_s_does()
   local input = "next 3; step; backtrace; up; info locals; down; finish; reverse-step; reverse-finish; "
      .. "watch sum; continue; reverse-continue; delete; reverse-next; continue; print sum; quit; print i"
   local stdout, stderr = debug(input, "--item", "1,1")
   luaunit.assertEquals(stderr, "")
   stdout = stdout:gsub("\t", " "):gsub("out=out %+ 0, in=in %+ 0, n=3", "...")
   luaunit.assertEquals(
      stdout,
      [[
sums() over 4 x 2, launched at main.lua:5: work-item (1, 1)
sums (...) at sums.cl:4
4     int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
8         sum += square(in[k] + i) * SCALE;
square (v=5.0) at square.h:2
2     float result = v * v;
#0  square (v=5.0) at square.h:2
#1  sums (...) at sums.cl:8
#1  sums (...) at sums.cl:8
8         sum += square(in[k] + i) * SCALE;
i = 5
sum = 0.0
k = 0
#0  square (v=5.0) at square.h:2
2     float result = v * v;
sums (...) at sums.cl:8
8         sum += square(in[k] + i) * SCALE;
Value returned is $1 = 25.0
square (v=5.0) at square.h:3
3     return result;
sums (...) at sums.cl:8
8         sum += square(in[k] + i) * SCALE;
Watchpoint 1: sum
Watchpoint 1: sum
Old value = 0.0
New value = 50.0
sums (...) at sums.cl:6
6     for (int k = 0; k < n; k++) {
Watchpoint 1: sum
Old value = 0.0
New value = 50.0
sums (...) at sums.cl:8
8         sum += square(in[k] + i) * SCALE;
6     for (int k = 0; k < n; k++) {
End of the record: work-item (1, 1) has finished.
sums (...) at sums.cl:11
11 }
$2 = 220.0
]]
   )
end

function suite.test_memory_is_watched_and_a_caller_s_old_values_are_marked()
   box:write(
      "bump.cl",
      [[
// The first line is no code.
void bump(int *count) {
    *count += 3;
    *count += 1;
}
kernel void paint(global float4 *out, read_only image2d_t photo) {
    int count = 0, i = get_global_id(0);
    bump(&count);
    out[i] = count;
}]]
   )
   box:write(
      "bump.lua",
      [[
local kiln = require "kiln"
kiln.program("bump.cl").paint(2, kiln.buffer("float4", 2), kiln.image("rgba8", 2, 2))]]
   )
   local input = "step 3\nup\nprint count\nprint count + 0\nprint/x count - 1\nprint photo\n"
      .. "watch zz\nwatch out[i]\ncontinue\nbreak 99\nbreak other.cl:1\nlist bump\n"
   local result = box:kiln({ "debug", "bump.lua" }, input)
   expect.contains(
      result.stdout,
      "$1 = 3\n$2 = 0 (before line 8 began)\n$3 = 0xffffffff",
      "New value = {4.0, 4.0, 4.0, 4.0}",
      "2\tvoid bump"
   )
   expect.contains(
      result.stderr,
      "'photo': it has no value that can be shown",
      "cannot evaluate 'zz'",
      "bump.cl:99; the file ends before that line",
      "other.cl:1; its program has no such file"
   )
end

function suite.test_a_condition_finds_the_first_work_item_of_the_range_and_then_the_next()
   local stdout =
      debug "break sums.cl:7 if k == 2 && sum > 100; continue; print i; continue; print i; reverse-continue"
   expect.contains(
      stdout,
      "Breakpoint 1 at sums.cl:8",
      "work-item (1, 1)\nBreakpoint 1, sums",
      "$1 = 5\n",
      "$2 = 6\n",
      "Start of the record"
   )
   stdout = debug(
      "break sums.cl:7 if k == 2 && sum > 100; continue; item 3,1; continue; print k",
      "--item",
      "0,0"
   )
   expect.contains(stdout, "work-item (0, 0) has finished", "work-item (3, 1)", "$1 = 2\n")
end

function suite.test_expressions_are_opencl_c_and_mistakes_do_not_end_the_session()
   local stdout, stderr = debug(
      "break square; continue 2; up; print (float2)(square(in[k + 1]), i) * SCALE; print in[9]; print nope; "
         .. "print k = 1; print 1); frobnicate; brake 3; break sums.cl:14; break 8 if; item 9,9; next x; print k",
      "--item",
      "2"
   )
   expect.contains(stdout, "$1 = {8.0, 4.0}\n", "$2 = 1\n")
   expect.contains(
      stderr,
      "'in[9]': out-of-bounds read of in[9] in sums(): in has 4 floats",
      "use of undeclared identifier 'nope'",
      "a record cannot be changed",
      "'1)': it is not an expression",
      "no command 'frobnicate'",
      "did you mean 'break'?",
      "sums() runs no code at sums.cl:14",
      "give a place",
      "no work-item 9,9; its range is 4 x 2, from 0,0 to 3,1",
      "expected a whole number"
   )
end

function suite.test_a_later_launch_and_its_failed_check()
   local stdout, stderr = debug(
      "print by; item 5; continue; print i; continue",
      "--kernel",
      "shift",
      "--launch",
      "4",
      "--",
      "far"
   )
   expect.contains(stderr, "sums.cl:14:5: error: out-of-bounds write to out[8]", "work-item 5")
   expect.contains(
      stdout,
      "$1 = 3\n",
      "Error: out-of-bounds write to out[8] in shift(): out has 8 floats",
      "$2 = 5",
      "has finished"
   )
end

function suite.test_a_work_item_that_never_ends_can_be_debugged()
   luaunit.skipIf(not expect.may_crash, "a mistake would hang the device")
   local stdout =
      debug("next; turn 1000; print turn; continue; continue", "--kernel", "spin", "--", "spin")
   expect.contains(
      stdout,
      "$1 = 1999\n",
      "still running after 4194304 turns",
      "still running after 16777216 turns"
   )
end

function suite.test_what_cannot_be_debugged_is_named()
   box:write(
      "variable.lua",
      [[require("kiln").compile("kernel void k() { int kiln; }", { options = "-w" }).k(1)]]
   )
   box:write("broken.lua", "error 'too early'")
   box:write("none.lua", "os.exit(0)")
   for message, words in pairs {
      ["does not launch summs(); did you mean 'sums'?"] = { "main.lua", "--kernel", "summs" },
      ["launches sums() 1 time, so there is no launch 2"] = {
         "main.lua",
         "--kernel",
         "sums",
         "--launch",
         "2",
      },
      ["cannot debug k(): the checks need the name"] = { "variable.lua" },
      ["broken.lua:1: too early"] = { "broken.lua" },
      ["none.lua launches no kernel"] = { "none.lua" },
   } do
      local result = box:kiln { "debug", table.unpack(words) }
      luaunit.assertEquals(result.status, 1, message)
      expect.contains(result.stderr, message)
   end
   luaunit.assertEquals(box:kiln({ "debug" }).status, 2)
end

return suite
