-- WATCH and ASSERT of <kiln/debug.h>.
local Capture = require "kiln.capture"
local Sandbox = require "support.sandbox"
local errors = require "kiln.util.errors"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local replay = require "kiln.features.watch.replay"
local sanitizer = require "kiln.features.sanitizer"
local stream = require "kiln.cl.stream"
local watch = require "kiln.features.watch.watched_values"

local suite = {}

local sandbox = Sandbox.new {
   ["shapes.h"] = [[
#include <kiln/debug.h>
float twice(float x);
static inline int seven(void) { return WATCH(7); }
float twice(float x) {
    ASSERT(x < 100);
    return WATCH(2 * x);
}
]],
   ["main.cl"] = [[
#include "shapes.h"
#define SHAPE twice
typedef struct { int a, b; } Pair;
int sum(Pair pair) { return WATCH(pair.a + pair.b); }
kernel void run(global float *x, global const float *same, int turns) {
    int i = get_global_id(1) * get_global_size(0) + get_global_id(0), calls = 0;
    for (int turn = 0; turn < turns; turn++) {
        WATCH(turn);
        x[i] += SHAPE(1);
    }
    if (i % 2) // WATCH(nothing)
        WATCH(same[i] + calls++);
    x[i] += calls + seven() - sum((Pair){3, 4});
}
kernel void kinds(global float *x) {
    WATCH((char)-5); WATCH((uchar2)(200, 1)); WATCH((short3)(-1, 2, 3)); WATCH((ushort)65535);
    WATCH((int8)(1, 2, 3, 4, 5, 6, 7, 8)); WATCH(4000000000u); WATCH(-(1L << 40));
    WATCH(~0UL); WATCH((float16)(0.5f)); WATCH(x[0] < 1);
    x[0] = ((float4)WATCH(x[0] +
                          0.25f)).w + __LINE__;
#ifdef cl_khr_fp64
    WATCH((double2)(0.1, 1e300));
#endif
}
kernel void checked(global float *x) {
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    ASSERT(x[i] >= 0);
    x[i] = twice(x[i]);
}
kernel void plain(global float *x) { x[0] = 1; }
]],
}
local program = kiln.program(sandbox:path "main.cl")

local function watched(pick, action)
   local launches = {}
   local _ <close> = watch.follow(pick, function(launch)
      launches[#launches + 1] = launch
   end)
   action()
   return launches
end

local function listing(launch)
   local lines = {}
   for i, value in ipairs(launch.values) do
      local site = value.site
      lines[i] = ("%s:%d %s = %s"):format(
         site.file:match "[^/]*$",
         site.line,
         site.expression,
         value.text
      )
   end
   return lines
end

local function ramp(width, height)
   local values = {}
   for i = 1, width * height do
      values[i] = i - 1
   end
   return kiln.buffer("float", values, width, height)
end

function suite.test_values_come_in_order_from_loops_helpers_and_includes()
   local x = ramp(4, 3)
   local launches = watched({ 1, 2 }, function()
      program.run(x, x, x, 2)
      program.plain(x, x)
   end)
   luaunit.assertEquals({ #launches, launches[1].kernel, launches[1].item }, { 1, "run", { 1, 2 } })
   luaunit.assertEquals(listing(launches[1]), {
      "main.cl:8 turn = 0",
      "shapes.h:6 2 * x = 2.0",
      "main.cl:8 turn = 1",
      "shapes.h:6 2 * x = 2.0",
      "main.cl:12 same[i] + calls++ = 13.0", -- The two parameters still share their bytes.
      "shapes.h:3 7 = 7",
      "main.cl:4 pair.a + pair.b = 7",
   })
   local site = watch.by_line(launches)[sandbox:path "main.cl"][8][1]
   luaunit.assertEquals(
      { site.source, site.count, site.values[2].text, site.values[2].iteration },
      { "        WATCH(turn);", 2, "1", 2 }
   )
end

function suite.test_every_scalar_and_vector_type_is_exact()
   local x, found = kiln.buffer("float", 1), {}
   local launch = watched({ 0 }, function()
      program.kinds(1, x)
   end)[1]
   for i, value in ipairs(launch.values) do
      found[i] = value.type .. " " .. value.text
   end
   local has_double = table.concat(kiln.device().extensions, " "):find "cl_khr_fp64"
   luaunit.assertEquals(found, {
      "char -5",
      "uchar2 {200, 1}",
      "short3 {-1, 2, 3}",
      "ushort 65535",
      "int8 {1, 2, 3, 4, 5, 6, 7, 8}",
      "uint 4000000000",
      "long -1099511627776",
      "ulong 18446744073709551615",
      "float16 {" .. ("0.5, "):rep(15) .. "0.5}",
      "int 1",
      "float 0.25",
      has_double and "double2 {0.1, 1e+300}" or nil,
   })
   luaunit.assertEquals(launch.values[11].site.expression, "x[0] + 0.25f")
   luaunit.assertEquals(x:get(0), 20.25)
end

function suite.test_watching_changes_no_result()
   local function simulate()
      local whole = ramp(4, 3)
      local slice, queue = whole:slice(3, 8), kiln.queue()
      for _ = 1, 3 do
         program.run({ #slice, queue = queue }, slice, slice, 3)
      end
      return whole:bytes()
   end
   local unwatched, result = simulate(), nil
   local launches = watched({ 1 }, function()
      result = simulate()
   end)
   luaunit.assertEquals({ #launches, result }, { 3, unwatched })
   luaunit.assertEquals(launches[3].values[7].text, tostring(4 + 2 * 7 + 6.0))
end

function suite.test_a_long_loop_is_cut_short_without_hiding_what_follows()
   local x = ramp(1, 1)
   local launch = watched({ 0 }, function()
      program.run(1, x, x, 1000)
   end)[1]
   luaunit.assertEquals(#launch.values, 2 * replay.MAX_ITERATIONS + 2)
   expect.contains(
      watch.format(launch),
      "turn: only the first 256 of 1000 iterations",
      "pair.b = 7"
   )
end

function suite.test_a_pixel_finds_its_item_in_a_launch_along_x()
   local x = ramp(4, 3)
   local function launch()
      program.run(#x, x, x, 0)
   end
   luaunit.assertEquals(watched({ 3, 1 }, launch)[1].item, { 7 })
   luaunit.assertEquals(watched({ 12 }, launch), {})
   luaunit.assertEquals(watched({ 4, 1 }, launch), {})
end

function suite.test_a_value_is_a_picture_of_all_work_items()
   local x, recorded = ramp(4, 2), nil
   do
      local _ <close> = stream.preview(function(record)
         recorded = Capture.of(record):clone()
      end)
      program.run(x, x, x, 1)
   end
   x:fill(0)
   local site = replay.run(recorded, { 1, 0 }).values[3].site
   local _, picture = replay.run(recorded, { 0, 0 }, site.number)
   luaunit.assertEquals(picture.shape, { 4, 2 })
   for i, value in ipairs(picture:read()) do -- Even work-items do not come by.
      luaunit.assertTrue(i % 2 == 0 and value == i + 1 or i % 2 == 1 and value ~= value, i)
   end
end

function suite.test_every_kind_of_argument_reaches_the_second_run()
   local code = [[
#include <kiln/debug.h>
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
kernel __attribute__((reqd_work_group_size(4, 1, 1)))
void step(read_only image2d_t in, sampler_t sampler, local float *shared, global int *none, float2 by) {
    size_t i = get_local_id(0);
    shared[i] = read_imagef(in, sampler, (float2)(i + 0.5f, 0.5f)).x * by.y;
    barrier(CLK_LOCAL_MEM_FENCE);
    WATCH(shared[3 - i] + (none == 0));
#if defined(cl_khr_fp16) && !defined(SIMULATED) // Oclgrind offers half, but cannot convert to it.
    WATCH((half)by.x);
#endif
}]]
   local mixed = kiln.compile(code, { defines = { SIMULATED = expect.driver == "oclgrind" } })
   local image = kiln.image("r32f", 4, 1)
   image:write { 1, 2, 3, 4 }
   local values = watched({ 9 }, function()
      local range = { 4, offset = 8 }
      mixed.step(range, image, kiln.sampler(), kiln.local_array(4), kiln.null, { 0.5, 10 })
   end)[1].values
   luaunit.assertEquals(values[1].text, "31.0")
   luaunit.assertTrue(not values[2] or values[2].type == "half" and values[2].text == "0.5")
end

function suite.test_structs_and_pointers_can_be_watched()
   local _ <close> = sanitizer.enable {}
   local odd = kiln.compile [[
#include <kiln/debug.h>
kernel void k(global int *x) { struct { int a; } s = {5}; *WATCH(x + 1) = WATCH(s).a; }]]
   local x = kiln.buffer("int", 2)
   local values = watched({ 0 }, function()
      odd.k(1, x)
   end)[1].values
   luaunit.assertItemsEquals({ values[1].text, values[2].text }, { "x + 1", "{a = 5}" })
   luaunit.assertEquals(x:get(1), 5)
end

function suite.test_a_program_that_cannot_be_traced_still_runs()
   local odd = kiln.compile [[
#include <kiln/debug.h>
kernel void k(global int *x) { int kiln = 5; *x = WATCH(kiln); }]]
   local x, warnings = kiln.buffer("int", 1), {}
   local _ <close> = errors.warn:set(function(message)
      warnings[#warnings + 1] = message
   end)
   local launches = watched({ 0 }, function()
      odd.k(1, x)
      odd.k(1, x)
   end)
   luaunit.assertEquals({ #launches, #warnings, x:get(0) }, { 0, 1, 5 })
   expect.contains(warnings[1], "WATCH cannot be switched on", "the name 'kiln'")
end

function suite.test_assertions_name_file_line_and_work_item()
   local _ <close> = sanitizer.enable { has_assertions = true }
   local checking = kiln.program(sandbox:path "main.cl", { defines = { AGAIN = true } })
   local x = ramp(4, 3)
   luaunit.assertEquals(#checking.checked.parameters, 1)
   checking.checked { x, x = x }
   luaunit.assertEquals({ stream.finish_and_check(), x:get(5) }, { nil, 10 })

   x:set(2, 1, -1)
   checking.checked(x, x)
   expect.contains(
      stream.finish_and_check(),
      sandbox:path "main.cl" .. ":27:5: error: ASSERT(x[i] >= 0) failed in checked()\n",
      "   27 |     ASSERT(x[i] >= 0);",
      "work-item (2, 1)"
   )
   luaunit.assertNil(stream.finish_and_check())

   x:fill(100)
   checking.checked(#x, x)
   expect.contains(stream.finish_and_check(), "shapes.h:5:5: error: ASSERT(x < 100)", "; 12 times")
end

function suite.test_assertions_are_off_unless_enabled()
   local x = kiln.buffer("float", { -1 })
   program.checked(1, x)
   luaunit.assertEquals({ stream.finish_and_check(), x:get(0) }, { nil, -2 })
end

function suite.test_an_assertion_in_a_dropped_program_is_still_heard_of()
   local _ <close> = sanitizer.enable { has_assertions = true }
   kiln.compile("#include <kiln/debug.h>\nkernel void k() { ASSERT(get_global_id(0) != 3); }").k(8)
   collectgarbage()
   expect.contains(
      stream.finish_and_check(),
      "ASSERT(get_global_id(0) != 3) failed in k()",
      "work-item 3,",
      "; once"
   )
end

function suite.test_macros_may_write_the_functions_that_are_watched()
   local made = kiln.compile [[
#include <kiln/debug.h>
#define SCALE(name, by) int name(int x) { return WATCH(x * by); }
#define KERNEL(name) kernel void name(global int *x) { *x = triple(2); }
SCALE(triple, 3) KERNEL(k)]]
   local values = watched({ 0 }, function()
      made.k(1, kiln.buffer("int", 1))
   end)[1].values
   luaunit.assertEquals({ #values, values[1].text }, { 1, "6" })
end

function suite.test_with_assertions_on_a_compile_error_reads_as_it_does_without()
   local code = "#include <kiln/debug.h>\nkernel void k(global int *x) { ASSERT(*x > y); }"
   local function build()
      return select(2, pcall(kiln.compile, code))
   end
   local plain = build()
   expect.contains(plain, "undeclared identifier 'y'")
   local _ <close> = sanitizer.enable { has_assertions = true }
   luaunit.assertEquals(build(), plain)
end

function suite.test_a_launch_that_follows_an_address_is_not_run_again()
   local has_svm, counter = pcall(kiln.svm, "int", 1)
   luaunit.skipIf(
      not has_svm or expect.driver ~= "pocl",
      "only a CPU reaches memory that is no argument"
   )
   local bump = kiln.compile([[#include <kiln/debug.h>
      kernel void bump(global const ulong *at) { WATCH(++*(global int *)at[0]); }]]).bump
   local _ <close> = stream.preview(function(record)
      expect.contains(Capture.of(record):unsupported_reason(), "shared virtual memory")
   end)
   bump(1, kiln.buffer("ulong", { counter.address }))
   luaunit.assertEquals(counter:get(0), 1)
end

return suite
