-- --guard, --item and --trap-nan, as a user meets them.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local luaunit = require "luaunit"

local suite = {}

local sandbox = Sandbox.new {
   ["sim.cl"] = "\xEF\xBB\xBF" .. ([[
#include <kiln/debug.h>
kernel void scale(global float *x, long shift, float by) {
    long i = get_global_id(0) + shift;
    ASSERT(by != 7);
    for (int turn = 0; turn < 2; turn++)
        x[i] = WATCH(x[i] * by);
    if (by == 5 && i == 1) printf("once\n");
}
]]):gsub("\n", "\r\n"),
   ["sim.lua"] = [[
local kiln = require "kiln"
local program, x = kiln.program "sim.cl", kiln.buffer("float", 100)
x:fill(1)
program.scale(#x, x, math.tointeger(arg[1]), tonumber(arg[2]))
if arg[3] then load(arg[3], "=more", "t", setmetatable({ x = x, scale = program.scale }, { __index = _G }))() end
]],
   ["bare.cl"] = [[
#include <kiln/debug.h>
kernel void paint(global float4 *out) {
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    out[WATCH(i) + 1] = 1;
}
]],
}

local function run(flags, ...)
   local command = { "run", "sim.lua", table.unpack(flags) }
   command.KILN_CLANG = flags.KILN_CLANG
   for _, word in ipairs { "--", ... } do
      command[#command + 1] = word
   end
   return sandbox:kiln(command)
end

local OVERRUN = "sim.cl:6:22: error: out-of-bounds read of x[100] in scale(): x has 100 floats\n"

function suite.test_an_overrun_fails_the_run_and_a_clean_one_is_silent()
   luaunit.assertEquals(run({ "--guard" }, 0, 2), { status = 0, stdout = "", stderr = "" })
   local result = run({ "--guard" }, 1, 2)
   luaunit.assertEquals({ result.status, result.stdout }, { 1, "" })
   expect.contains(result.stderr, OVERRUN, "work-item 99,", "2 times; launched at sim.lua:4\n")
end

function suite.test_nothing_that_the_script_does_next_loses_the_finding()
   for more, also in pairs {
      ["error 'wrong sum'"] = "wrong sum",
      ["os.exit(0)"] = "",
      ['require("os").exit(0)'] = "",
      ['require "argparse"():parse { "--help" }'] = "",
      ["for i = 1, 900 do pcall(scale, 1, x, 0, 1)\npcall(scale, 1, x, 0, 1) end"] = "",
   } do
      local result = run({ "--guard" }, 1, 2, more)
      luaunit.assertEquals({ result.status, result.stderr:sub(1, #OVERRUN) }, { 1, OVERRUN }, more)
      luaunit.assertEquals(select(2, result.stderr:gsub("out%-of%-bounds", "")), 1)
      expect.contains(result.stderr, also)
   end
end

function suite.test_guard_pages_survive_a_far_write_of_an_unchecked_kernel()
   luaunit.skipIf(not expect.may_crash, "a GPU has no guard pages")
   local result = run({ "--guard", KILN_CLANG = "none" }, 50000000, 2)
   luaunit.assertEquals(result.status, 1)
   luaunit.assertStrMatches(result.stderr, ".*\nsim.lua:4: scale%(%) wrote x%[500000%d%d%], but.*")
end

function suite.test_a_bare_kernel_is_blamed_at_its_own_line_and_can_be_watched()
   local result = sandbox:kiln { "run", "bare.cl", "--guard", "--size", "10x5", "--item", "3,2" }
   expect.contains(result.stderr, "bare.cl:4:5: error: out-of-bounds write to out[50] in paint()")
   expect.contains(result.stdout, "paint(), work-item (3, 2)", "bare.cl:4: i = 23")
end

function suite.test_item_prints_each_turn_and_doubles_no_printf()
   luaunit.assertEquals(run({ "--item", "4" }, 0, 5, "print(x:get(4))"), {
      status = 0,
      stderr = "",
      stdout = [[
once
sim.lua:4: scale(), work-item (4)
    6 |         x[i] = WATCH(x[i] * by);
        sim.cl:6: x[i] * by = 5.0  (iteration 1)
        sim.cl:6: x[i] * by = 25.0  (iteration 2)
25.0
]],
   })
   expect.contains(
      run({ "--item", "100" }, 0, 2).stderr,
      "no launch with a WATCH had work-item (100)"
   )
   for _, bad in ipairs { "", "1,", "1,2,3,4", "1.5", "x", "99999999999999999999" } do
      local result = run({ "--item=" .. bad }, 0, 2)
      luaunit.assertEquals(result.status, 2, bad)
      expect.contains(result.stderr, "--item")
   end
end

function suite.test_assertions_are_on_with_guard_alone()
   luaunit.assertEquals(run({}, 0, 7).status, 0)
   local result = run({ "--guard" }, 0, 7)
   luaunit.assertEquals(result.status, 1)
   luaunit.assertStrMatches(
      result.stderr,
      "sim.cl:4:5: error: ASSERT%(by != 7%) failed in scale%(%)\n"
         .. "    4 |     ASSERT%(by != 7%);\n.*work%-item 0, [^;]*; 100 times; launched at sim.lua:4\n"
   )
end

function suite.test_trap_nan_stops_at_the_launch()
   local result = run({ "--trap-nan" }, 0, 1e30, "print 'went on'")
   luaunit.assertEquals({ result.status, result.stdout }, { 1, "" })
   expect.contains(result.stderr, "sim.lua:4: scale() wrote infinity to x[0]\n")
end

function suite.test_when_off_watch_and_assert_add_no_instruction()
   local folder = Sandbox.icd_folder "oclgrind"
   luaunit.skipIf(not io.open(folder .. "/oclgrind.icd"), "Oclgrind counts the instructions")
   local function count(code)
      sandbox:write("count.cl", "kernel void k(global float *out) {" .. code .. "}")
      sandbox:write("main.cl", '#include <kiln/debug.h>\n#include "count.cl"')
      local command = { "run", "main.cl", "--size", "4x4", "--no-guard" }
      command.OCL_ICD_VENDORS, command.OCLGRIND_INST_COUNTS = folder, "1"
      local result = sandbox:kiln(command)
      luaunit.assertEquals({ result.status, result.stderr }, { 0, "" })
      expect.contains(result.stdout, "store global")
      return result.stdout
   end
   luaunit.assertEquals(
      count [[size_t i = get_global_id(1) * 4 + get_global_id(0); ASSERT(out[i]++ < 3);
         WATCH(i); WATCH(sin(out[i])); out[i] = WATCH(out[i] * 3) * 5;]],
      count "size_t i = get_global_id(1) * 4 + get_global_id(0); out[i] = out[i] * 3 * 5;"
   )
end

function suite.test_inline_source_is_reported_at_the_line_of_its_script()
   local code = "[[\n#include <kiln/debug.h>\nkernel void k(global TYPE *x) {\n"
      .. "    x[0] = WATCH(x[0] + 1);\n    ASSERT(x[0] == 7);\n}]]"
   local launch = '.k(1, kiln.buffer("int", 1))'
   sandbox:write("kernels.lua", "\n\n\n\nreturn " .. code:gsub("TYPE", "int"))
   for script, place in pairs {
      ["\n\nkiln.compile(" .. code:gsub("TYPE", "int") .. ")"] = { "s.lua", 6 },
      ["\nlocal code = " .. code .. "\n\nkiln.compile((code:gsub('TYPE', 'int')))"] = { "s.lua", 5 },
      ['kiln.compile((require "kernels"))'] = { "kernels.lua", 8 },
   } do
      sandbox:write("s.lua", 'local kiln = require "kiln" ' .. script .. launch)
      local file, line = table.unpack(place)
      local result = sandbox:kiln { "run", "s.lua", "--guard", "--item", "0" }
      expect.contains(
         result.stdout .. result.stderr,
         ("%d |     x[0] = WATCH"):format(line),
         ("%s:%d:5: error: ASSERT"):format(file, line + 1),
         ("%d |     ASSERT"):format(line + 1)
      )
   end
end

return suite
