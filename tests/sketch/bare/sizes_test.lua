-- `@size`, `@repeat` and `@group` in a bare kernel.
local SketchRunner = require "support.sketch_runner"
local expect = require "support.expect"
local luaunit = require "luaunit"
local native = require "kiln.native"

local suite = {}

local equal = luaunit.assertEquals

local function start(code, options)
   local photo = native.picture.encode_png(("\0\0\0\255"):rep(15), 5, 3, 4)
   return SketchRunner.new("k.cl", { ["k.cl"] = code, ["photo.png"] = photo }, options)
end

local function shapes(runner, ...)
   local list = {}
   for i, name in ipairs { ... } do
      list[i] = runner:kept(name).shape
   end
   return list
end

local SIZED = [[
#define FILL(name) name[get_global_id(1) * size.x + get_global_id(0)] = (int4)(size, convert_int2(mouse))
kernel void a(global int4 *fixed, /* @size 3x2 */ int2 size, float2 mouse) { FILL(fixed); }
kernel void b(global int4 *small, /* @size 1/2 */ int2 size, float2 mouse) { FILL(small); }
kernel void c(read_only image2d_t photo, // @file photo.png
              global int4 *alike, /* @size photo */ int2 size, float2 mouse) { FILL(alike); }
kernel void d(global int4 *twice, /* @size 2/1 alike */ int2 size, float2 mouse) { FILL(twice); }
kernel void e(global int4 *row, /* @size 7 */ int2 size, float2 mouse) { FILL(row); }
kernel void f(global int4 *out, OUT
              global const int4 *small, int2 size, float2 mouse) { FILL(out); }
]]

function suite.test_memory_has_its_size_and_a_kernel_the_range_of_what_it_writes()
   local runner =
      start((SIZED:gsub("OUT", ""))):load():step { width = 9, height = 4, mouse = { 6, 2 } }
   equal(
      shapes(runner, "fixed", "small", "alike", "twice", "row", "out"),
      { { 3, 2 }, { 5, 2 }, { 5, 3 }, { 10, 6 }, { 7 }, { 9, 4 } }
   )
   equal(runner:kept("fixed"):get(2, 1), { 3, 2, 2, 1 })
   equal(runner:kept("twice"):get(9, 5), { 10, 6, 6, 3 })
   equal(runner:kept("row"):get(6), { 7, 1, 6, 2 })
   local fixed = runner:kept "fixed"
   luaunit.assertIs(runner:step({ width = 20, height = 2 }):kept "fixed", fixed)
   equal(shapes(runner, "small"), { { 10, 1 } })
end

function suite.test_a_sized_picture_is_independent_of_the_frame()
   local runner =
      start((SIZED:gsub("OUT", "// @size photo"))):load():step { width = 90, height = 40 }
   local out = runner:kept "out"
   equal({ shapes(runner, "out", "small"), out:get(0) }, { { { 5, 3 }, { 3, 2 } }, { 5, 3, 2, 1 } })
   luaunit.assertIs(runner:step({ width = 7, height = 7 }):kept "out", out)
   runner = start((SIZED:gsub("OUT", "// @size 1/4"))):load():step { width = 80, height = 40 }
   equal(shapes(runner, "out", "small"), { { 20, 10 }, { 10, 5 } })
end

local HISTOGRAM = [[
RANGE
kernel void count(global float *field, global int *bins) // @size 2
{ atomic_inc(&bins[get_global_id(0) % 2]); }
kernel void paint(global float *out, constant int *bins) { out[get_global_id(0)] = bins[0]; }
]]

function suite.test_a_kernel_that_can_write_two_sizes_needs_to_be_told_its_range()
   local runner = start((HISTOGRAM:gsub("RANGE", ""))):load()
   expect.contains(
      runner:try_step(),
      "k.cl:2:",
      "'field', which is 4 x 2, and 'bins', which is 2",
      "// @size bins"
   )
   equal(
      runner:load((HISTOGRAM:gsub("RANGE", "// @size field"))):step():kept("bins"):read(),
      { 4, 4 }
   )
end

function suite.test_repeat_copies_out_to_previous_between_its_turns()
   local runner = start [[
// @repeat steps
kernel void grow(global const float *previous, global float *out, int steps) // @param 3 0..9
{ out[get_global_id(0)] = 2 * previous[get_global_id(0)] + 1; }
kernel void count(global int *calls) // @repeat 5
{ calls[get_global_id(0)]++; }]]
   runner:load():step { height = 1 }
   equal({ runner:kept("out"):get(0), runner:kept("calls"):get(0) }, { 7, 5 })
   runner:param("steps").value = 0
   equal(runner:step({ height = 1 }):kept("out"):get(0), 7)
end

function suite.test_repeats_may_span_kernels_and_nest()
   local code = [[
// @repeat 3 through %s
kernel void twice(global int *out) { out[get_global_id(0)] *= 2; }
// @repeat 2 through %s
kernel void more(global int *out) { out[get_global_id(0)] += 1; }
kernel void last(global int *out) { out[get_global_id(0)] += 10; }
kernel void after(global int *out) { out[get_global_id(0)] += 1000; }]]
   local runner = start(code:format("last", "last"))
   equal(runner:load():step({ height = 1 }):kept("out"):get(0), 1000 + 22 * 7)
   expect.contains(runner:try_load(code:format("last", "after")), "k.cl:1:", "cannot end at 'last'")
   expect.contains(
      runner:try_load(code:format("last", "twice")),
      "k.cl:3:",
      "cannot end at 'twice'"
   )
end

local GROUPED = [[
// @group 4x2
kernel void f(global int *out, SIZE
              int2 size) {
   int x = get_global_id(0), y = get_global_id(1);
   GUARD
   out[y * size.x + x] = 10 * get_local_size(0) + get_local_size(1);
}]]

function suite.test_a_group_runs_at_any_size_that_can_be_rounded_or_is_checked()
   local function run(size, guard)
      local runner =
         start((GROUPED:gsub("SIZE", size):gsub("GUARD", guard)), { paints = true }):load()
      return runner:try_step { width = 10, height = 6 }, runner
   end
   local GUARD = "if (x >= size.x || y >= size.y) return;"
   for _, case in ipairs {
      { "", "", { 12, 6 }, 60 },
      { "// @size 1/2", "", { 8, 4 }, 15 },
      { "// @size 5x3", GUARD, { 5, 3 }, 15 },
   } do
      local report, runner = run(case[1], case[2])
      equal(
         { report, runner:kept("out").shape, runner:kept("out"):get(4, 2), #runner:pixels() // 4 },
         { nil, case[3], 42, case[4] }
      )
   end
   expect.contains(run("// @size 5x3", ""), "k.cl:2:", "is 5 x 3, which is no multiple", "4 x 2")
end

function suite.test_mistakes()
   for annotation, message in pairs {
      ["@size 0x4"] = "is not a size",
      ["@size 99999x99999"] = "is not a size of at most",
      ["@size 1/0"] = "is not a size",
      ["@size 8"] = "needs a width and a height",
      ["@size phot"] = "there is no image or buffer 'phot'; did you mean 'photo'?",
      ["@size out"] = "depends on itself",
      ["@repeat gain"] = "'gain' is not a control with a whole number",
      ["@repeat 10001"] = "up to 10000",
      ["@group wide"] = "as in @group 16x16",
      ["@repeat 2 @group 4x4"] = "a comment takes one annotation",
   } do
      local code =
         "kernel void f(read_only image2d_t photo, float gain,\n write_only image2d_t out) // %s\n{}"
      expect.contains(start(code:format(annotation)):try_load(), "k.cl:2:", message)
   end
   expect.contains(
      start("kernel void f(global float *out) {}\n// @repeat 2"):try_load(),
      "no kernel follows"
   )
   expect.contains(
      start("kernel void f(global float *out, int n /* @size 2 */) {}"):try_load(),
      "for an image or"
   )
end

return suite
