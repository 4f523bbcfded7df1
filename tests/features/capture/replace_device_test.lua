-- kiln capture --inject and --guard, on every driver.
local Sandbox = require "support.sandbox"
local capturing = require "support.capturing"
local expect = require "support.expect"
local luaunit = require "luaunit"

local suite = {}

local equal = luaunit.assertEquals

local COMMAND = { capturing.APPLICATION, "file", "k.cl", "-DEXTRA=0" }

local function captured(options, code)
   local box = Sandbox.new { ["k.cl"] = code or capturing.SCALE }
   equal(capturing.run(box, options, COMMAND, "64\n").status, 0)
   return box
end

local function edit(box, name, ...)
   local code = capturing.SCALE
   for i = 1, select("#", ...), 2 do
      code = code:gsub(select(i, ...), (select(i + 1, ...)))
   end
   box:write(name, code)
end

function suite.test_each_save_reaches_the_application_and_a_bad_one_keeps_the_last_good_kernel()
   local box = captured { "saved", "--kernel", "scale" }
   edit(box, "saved/scale.cl", "EXTRA", "EXTRA + 1")
   local session <close> = capturing.start(box, { "saved", "--inject" }, COMMAND)
   session:launch "4 256"
   session:await("err", "scale() now runs from saved/scale.cl")

   for _, bad in ipairs {
      { "int i", "it i", "saved/scale.cl:3:5: error:", "the last good kernels stay" },
      { "float by", "int by", "its signature has changed", "scale(global float* x, int by)" },
      { "void scale", "void other", "keeps its last good version", "no longer has that kernel" },
   } do
      edit(box, "saved/scale.cl", bad[1], bad[2])
      session:await("err", bad[3])
      session:await("err", bad[4])
      session:launch "4 256"
   end

   box:write("saved/more.h", "#define MORE 2\n")
   edit(box, "saved/scale.cl", "// Scales.", '#include "more.h"', "EXTRA", "MORE", "by", "renamed")
   session:await("err", "now runs from")
   session:launch "5 320"
   box:write("saved/more.h", "#define MORE 30\n")
   session:await("err", "now runs from")
   session:launch "33 2112"
   equal(session:finish(), 0)
end

function suite.test_an_edit_gets_the_options_of_the_run_and_only_the_captured_program()
   local box = captured { "saved" }
   edit(box, "saved/scale/scale.cl", "EXTRA", "2 * EXTRA")
   local command = { capturing.APPLICATION, "file", "k.cl", "-DEXTRA=5" }
   expect.contains(capturing.run(box, { "saved", "--inject" }, command, "64\n").stdout, "13 832")

   edit(box, "k.cl", "Scales", "Another program")
   local result = capturing.run(box, { "saved", "--inject" }, command, "64\n")
   expect.contains(result.stdout, "8 512")
   expect.contains(
      result.stderr,
      "its source or a header is not what saved/scale/scale.cl",
      "nothing was injected"
   )
end

function suite.test_a_kernel_that_the_driver_will_not_launch_gives_way_to_the_applications_own()
   local box = captured { "saved", "--kernel", "scale" }
   local required = "kernel __attribute__((reqd_work_group_size(5, 1, 1))) void"
   edit(box, "saved/scale.cl", "EXTRA", "1", "kernel void", required)
   local result = capturing.run(box, { "saved", "--inject" }, COMMAND, "64\n64\n")
   luaunit.skipIf(result.stdout:find "^4 ", "this driver does not check the group")
   equal({ result.status, select(2, result.stdout:gsub("3 192", "")) }, { 0, 2 })
   equal(
      select(2, result.stderr:gsub("cannot run scale%(%) from saved/scale.cl: clEnqueue", "")),
      1
   )
end

function suite.test_an_edit_of_one_linked_unit()
   local box = Sandbox.new()
   luaunit.skipIf(
      capturing.scenario(box, { "saved" }, "link").status == 9,
      "this driver cannot link"
   )
   box:write("saved/scale/unit1.cl", (box:read("saved/scale/unit1.cl"):gsub("x %+ STEP", "x")))
   expect.contains(capturing.scenario(box, { "saved", "--inject" }, "link").stdout, "-97 92")
end

function suite.test_guard_names_the_file_the_line_and_the_first_launch_of_a_fault()
   local box = Sandbox.new { ["src/k.cl"] = capturing.SCALE }
   local command = { capturing.APPLICATION, "file", "src/k.cl", "-DEXTRA=0" }
   local result = capturing.run(box, { "--guard" }, command, "64\n65\n" .. ("66\n"):rep(300))
   equal({ result.status, select(2, result.stdout:gsub("3 192", "")) }, { 1, 302 })
   expect.contains(
      result.stderr,
      "src/k.cl:4:5: error: out-of-bounds read of x[64] in scale(): x has 64 floats",
      "kiln capture DIR --kernel scale --launch 2\n",
      "kiln: 1 fault in 302 launches of 1 kernel\n"
   )
end

function suite.test_guard_reports_while_the_application_runs()
   local box = Sandbox.new { ["k.cl"] = capturing.SCALE:gsub("x%[i%]", "x[i + 1]") }
   local session <close> = capturing.start(box, { "--guard" }, COMMAND)
   session:launch "1 192"
   session:await("err", "k.cl:4:5: error: out-of-bounds")
   equal(session:finish(), 1)
end

return suite
