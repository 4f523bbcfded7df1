-- Saving reloads, and mistakes leave the window standing.
local Live = require "support.live"
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local luaunit = require "luaunit"

local suite = {}

local TOP = { "picture", 320, 20 } -- An error covers the lower part.

-- The kernel counts its own launches in a kept buffer, which the script prints every frame.
local SCRIPT = [[
local kiln = require "kiln"
local program = kiln.program "paint.cl"
local level = kiln.param("level", 1)
local count = kiln.keep("count", kiln.buffer, "int", 1)
local picture = kiln.buffer("uint", 32, 24)
print "loaded"
kiln.frame(function(frame)
   program.paint(picture, picture, count)
   kiln.show(picture:as "uchar4")
   print(("frame %d count %d time %.3f level %d"):format(frame.index, count:get(0), frame.time, level.value))
end)
]]

local function kernel(color, prefix)
   local literal = color:find "^%x+$" and "0xff" .. color:gsub("(..)(..)(..)", "%3%2%1") or color
   return (prefix or "")
      .. ([[
kernel void paint(global uint *out, global int *count) {
    int i = get_global_id(1) * 32 + get_global_id(0);
    out[i] = %s;
    if (i == 0) ++*count;
}
]]):format(literal)
end

local function start(files, extra)
   local sandbox = Sandbox.new(files)
   local arguments = { "main.lua", "--hide-ui", "--size", "640x480" }
   for key, value in pairs(extra or {}) do
      arguments[math.type(key) and key + 4 or key] = value
   end
   return Live.start(sandbox, arguments), sandbox
end

local function occurrences(text, fragment)
   return select(2, text:gsub(fragment:gsub("%p", "%%%0"), ""))
end

local function last_frame(live)
   return tonumber(live:stdout():match ".*frame (%d+) count [^\n]*\n" or -1)
end

local function wait_for_frames(live, count)
   local wanted = last_frame(live) + count
   live:wait("more frames", function()
      return last_frame(live) >= wanted
   end)
end

-- No frame was lost, repeated or restarted, and time only ever went forwards.
local function assert_unbroken(live)
   local expected, last_time = 0, -1
   for index, count, time in live:stdout():gmatch "frame (%d+) count (%d+) time ([%d.]+)" do
      luaunit.assertEquals({ tonumber(index), tonumber(count) }, { expected, expected + 1 })
      luaunit.assertTrue(tonumber(time) >= last_time)
      expected, last_time = expected + 1, tonumber(time)
   end
   luaunit.assertTrue(expected > 1)
end

function suite.test_edit_break_and_fix()
   local live <close>, sandbox = start(
      { ["main.lua"] = SCRIPT, ["paint.cl"] = kernel "102030" },
      { "--set", "level=7" }
   )
   live:wait_for_color(TOP, "102030")
   sandbox:write("paint.cl", kernel "405060")
   live:wait_for_color(TOP, "405060")

   sandbox:write("paint.cl", kernel "missing_name")
   live:wait_for_error(true)
   luaunit.assertEquals(live:color_at(TOP), "405060")
   live:wait_for_stderr "paint.cl:3:14: error: use of undeclared identifier 'missing_name'"
   sandbox:write("paint.cl", kernel "missing_name")
   live:wait_until_idle()

   sandbox:write("paint.cl", kernel "708090")
   live:wait_for_color(TOP, "708090")
   live:wait_for_error(false)
   luaunit.assertEquals(occurrences(live:stderr(), "error:"), 1)
   expect.contains(live:stderr(), "    3 |     out[i] = missing_name;\n      |              ^")
   luaunit.assertEquals(occurrences(live:stdout(), "loaded"), 1)

   sandbox:write("main.lua", SCRIPT .. "local x = nil + 1\n")
   live:wait_for_error(true)
   luaunit.assertEquals(live:color_at(TOP), "708090")
   live:wait_for_stderr "main.lua:12: attempt to perform arithmetic"
   sandbox:write("main.lua", SCRIPT)
   live:wait_for_error(false)
   wait_for_frames(live, 2)
   luaunit.assertEquals(live:stdout():match ".*level (%d+)\n", "7")
   assert_unbroken(live)
end

function suite.test_every_way_of_saving()
   local live <close>, sandbox = start { ["main.lua"] = SCRIPT, ["paint.cl"] = kernel "000001" }
   live:wait_for_color(TOP, "000001")
   -- The sleeps in this test are its input: editors that are slow to save, and one that autosaves.
   local ways = {
      "mv new paint.cl",
      "rm paint.cl; sleep 0.1; cp new paint.cl",
      ": > paint.cl; sleep 0.1; cat new > paint.cl",
      "mv paint.cl paint.cl~; cp new paint.cl; rm paint.cl~",
      "mkdir 'far é'; mv new 'far é/real.cl'; ln -sf 'far é/real.cl' paint.cl",
      "cat new > 'far é/real.cl'",
      "mv new 'far é/real.cl'",
      "touch -r paint.cl new; cp -p new paint.cl",
   }
   for i, way in ipairs(ways) do
      local color = ("%02x0000"):format(i)
      sandbox:write("new", kernel(color))
      luaunit.assertEquals(sandbox:run({ "sh", "-ec", way }).status, 0)
      live:wait_for_color(TOP, color)
   end
   for i = 1, 12 do
      sandbox:write("paint.cl", kernel(("00%02x00"):format(i)))
      Live.sleep(0.08)
   end
   live:wait_for_color(TOP, "000c00")
   luaunit.assertNotStrContains(live:stderr(), "error")
   luaunit.assertNotStrContains(live:stderr(), "cannot read")
   assert_unbroken(live)
end

function suite.test_includes_modules_and_unchanged_text()
   local script = SCRIPT:gsub('print "loaded"', 'print("loaded", require "lib.word")')
   local live <close>, sandbox = start {
      ["main.lua"] = script,
      ["lib/word.lua"] = 'return "one"',
      ["paint.cl"] = kernel("COLOR", '#include "inc/outer.h"\n'),
      ["inc/outer.h"] = '#include "inner.h"\n',
      ["inc/inner.h"] = "#define COLOR 0xff0000aa\n",
   }
   live:wait_for_color(TOP, "aa0000")
   local builds = live:counts().builds
   sandbox:write("paint.cl", sandbox:read "paint.cl")
   sandbox:write("inc/inner.h", sandbox:read("inc/inner.h"):gsub("\n", "\r\n"))
   sandbox:write("lib/word.lua", 'return "two"')
   live:wait_for_output "loaded\ttwo"
   wait_for_frames(live, 5)
   luaunit.assertEquals(live:counts().builds, builds)

   sandbox:write("inc/inner.h", '#include "later.h"\n')
   live:wait_for_stderr "inc/inner.h:1:10: error: 'later.h' file not found"
   sandbox:write("inc/later.h", "#define COLOR 0xff0000bb\n")
   live:wait_for_color(TOP, "bb0000")
   assert_unbroken(live)
end

function suite.test_starting_on_a_broken_file()
   local live <close>, sandbox = start { ["main.lua"] = "local x = = 1" }
   live:wait_for_error(true)
   sandbox:write("main.lua", SCRIPT)
   live:wait_for_stderr "main.lua:2: cannot read paint.cl"
   sandbox:write("paint.cl", kernel "oops")
   live:wait_for_stderr "paint.cl:3:14: error"
   sandbox:write("paint.cl", kernel "102030")
   live:wait_for_color(TOP, "102030")
   live:wait_for_error(false)
end

function suite.test_changed_signature_is_checked_afresh()
   local live <close>, sandbox = start { ["main.lua"] = SCRIPT, ["paint.cl"] = kernel "102030" }
   live:wait_for_color(TOP, "102030")
   sandbox:write("paint.cl", (kernel("405060"):gsub("global int", "global float")))
   live:wait_for_stderr "main.lua:8: paint(): argument 2 'count' is global float*, but the buffer holds int"
   live:wait_for_error(true)
   luaunit.assertEquals(live:color_at(TOP), "102030")
   sandbox:write("paint.cl", (kernel("405060"):gsub("void paint", "void print")))
   live:wait_for_stderr "has no kernel 'paint' (CL_INVALID_KERNEL_NAME); did you mean 'print'?"
   sandbox:write("paint.cl", kernel "405060")
   live:wait_for_color(TOP, "405060")
   assert_unbroken(live)
end

function suite.test_script_without_frames_runs_again_and_rests()
   local script = [[
      local kiln = require "kiln"
      local picture = kiln.buffer("uint", 32, 24)
      kiln.program("paint.cl").paint(picture, picture, kiln.buffer("int", 1))
      kiln.show(picture:as "uchar4")
      print "ran"
   ]]
   local live <close>, sandbox = start { ["main.lua"] = script, ["paint.cl"] = kernel "102030" }
   live:wait_for_color(TOP, "102030")
   sandbox:write("paint.cl", kernel "405060")
   live:wait_for_color(TOP, "405060")
   live:wait_until_idle()
   luaunit.assertEquals(live:stdout(), "ran\nran\n")
end

function suite.test_kernel_used_at_load_and_kept_program()
   local live <close>, sandbox = start {
      ["main.lua"] = [[
         local kiln = require "kiln"
         local paint = kiln.keep("kernel", function() return kiln.program("paint.cl").paint end)
         local picture = kiln.buffer("uint", 32, 24)
         paint(picture, picture, kiln.buffer("int", 1))
         kiln.frame(function() kiln.show(picture:as "uchar4") end)
      ]],
      ["paint.cl"] = kernel "102030",
   }
   live:wait_for_color(TOP, "102030")
   sandbox:write("paint.cl", kernel "405060")
   live:wait_for_color(TOP, "405060")
end

function suite.test_dropping_a_broken_program_from_the_script_recovers()
   local live <close>, sandbox = start {
      ["main.lua"] = SCRIPT .. 'EXTRA = kiln.program "extra.cl"',
      ["paint.cl"] = kernel "102030",
      ["extra.cl"] = kernel "405060",
   }
   live:wait_for_color(TOP, "102030")
   sandbox:write("extra.cl", "nonsense")
   live:wait_for_error(true)
   sandbox:write("main.lua", SCRIPT)
   live:wait_for_error(false)
   wait_for_frames(live, 2)
end

function suite.test_frames_go_on_during_a_build()
   local live <close>, sandbox = start(
      { ["main.lua"] = SCRIPT, ["paint.cl"] = kernel "102030" },
      { SHIM_BUILD_HOLD = ".hold" }
   )
   live:wait_for_color(TOP, "102030")
   local builds = live:counts().builds
   local hold = sandbox:write(".hold", "")
   sandbox:write("paint.cl", kernel "405060")
   live:wait("the build to start", function()
      return live:counts().builds > builds
   end)
   wait_for_frames(live, 1)
   luaunit.assertEquals(live:color_at(TOP), "102030")
   os.remove(hold)
   live:wait_for_color(TOP, "405060")
end

function suite.test_changed_struct_under_a_kept_buffer()
   local function source(fields)
      return ("typedef struct { %s } Dot;\nkernel void poke(global Dot *dots) { dots[0].x += 1; }"):format(
         fields
      )
   end
   local live <close>, sandbox = start {
      ["main.lua"] = [[
         local kiln = require "kiln"
         local program = kiln.program "dots.cl"
         local dots = kiln.keep("dots", function() return kiln.buffer(kiln.type(program, "Dot"), 4) end)
         kiln.frame(function() program.poke(1, dots); print(dots.type) end)
      ]],
      ["dots.cl"] = source "int x, y;",
   }
   live:wait_for_output "int x; int y"
   sandbox:write("dots.cl", source "int y, x;")
   live:wait_for_stderr "another layout"
   live:keys "ctrl+r"
   live:wait_for_output "int y; int x"
end

function suite.test_reloads_leave_nothing_behind()
   local live <close>, sandbox = start { ["main.lua"] = SCRIPT, ["paint.cl"] = kernel "102030" }
   local function reload(round, is_counted)
      local color = round % 2 == 0 and "102030" or "405060"
      local verdicts = occurrences(live:stderr(), "paint: ")
      sandbox:write("paint.cl", kernel(color))
      live:wait_for_color(TOP, color)
      live:wait("the verdict", function() -- Its plain builds must not be under way.
         return not is_counted or occurrences(live:stderr(), "paint: ") > verdicts
      end)
      sandbox:write("main.lua", SCRIPT .. ("print 'round %d.'"):format(round))
      live:wait_for_output(("round %d%%."):format(round))
      wait_for_frames(live, 3)
      return live:counts()
   end
   live:wait_for_color(TOP, "102030")
   local early, late = reload(1, true), nil
   for round = 2, 7 do
      late = reload(round, round == 7)
   end
   for _, name in ipairs { "programs", "kernels", "gl" } do
      luaunit.assertEquals(late[name], early[name], name)
   end
   -- Each frame's view of the picture waits for the collector.
   luaunit.assertTrue(late.memory < early.memory + 200)
end

-- The annotation follows the number on its line, so it moves as that grows.
function suite.test_the_numbers_of_a_bare_kernel()
   local function code(red)
      return ([[
float red(void) { return %s; } kernel void fill(write_only image2d_t out, float blue /* @param 1 */) {
    write_imagef(out, (int2)(get_global_id(0), get_global_id(1)), (float4)(red() / 255, 0, blue, 1));
}]]):format(red)
   end
   local sandbox = Sandbox.new { ["fill.cl"] = code "1.f" }
   local live <close> = Live.start(sandbox, { "fill.cl", "--hide-ui", "--size", "320x240" })
   live:wait_for_color("picture", "0100ff")
   sandbox:write("fill.cl", code "16.0f")
   live:wait_for_stderr "fill: "
   sandbox:write("fill.cl", code "128.00000000000f")
   live:wait_for_color("picture", "8000ff")
   live:wait("a verdict for each", function()
      return occurrences(live:stderr(), "output differs") == 2
   end)
   luaunit.assertNotStrContains(live:stderr(), "error")
end

function suite.test_a_reduction_follows_the_type_that_its_header_gives()
   local header = "%s quarter(float x) { return x / 4; }"
   local live <close>, sandbox = start {
      ["quarter.h"] = header:format "int",
      ["main.lua"] = [[
         local kiln, algo = require "kiln", require "kiln.algo"
         local named, options = { x = kiln.buffer("float", { 1, 2, 3 }) }, { header = "quarter.h" }
         print(algo.sum("quarter(x)", named, options), algo.reduce("quarter(x)", named, "a + b", 0, options))]],
   }
   live:wait_for_output "0\t0\n"
   sandbox:write("quarter.h", header:format "float")
   live:wait_for_output "1%.5\t1%.5\n"
end

return suite
