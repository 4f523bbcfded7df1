-- After any edit, reused kernels and temporary builds do what a fresh build does.
local Reloading = require "support.reloading"
local builds = require "kiln.compiler.build"
local errors = require "kiln.util.errors"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local quirks = require "kiln.cl.quirks"
local random = require "support.random"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"

local suite = {}

local equal = luaunit.assertEquals

-- Each `<<a|b>>` is a choice, and an edit makes one of them anew.
local HEADER = [[
<<|// A comment.
|

>>
#define SCALE <<3|4|-5|0x10|2.5f|-0.25f>>
#define COUNT <<2|3|4>>
#define TWICE(x) ((x) <<+|*>> (x))
typedef <<int|uchar|short>> cell;
<<|static>> int from_header(int a) { return a * <<2|7|-300>> + <<0|__LINE__>>; }
]]

local SHARED = [[
#include "header.h"
<<|

>>constant int TABLE[] = { <<1|2|3>>, <<4|5>> };
enum { FIRST = <<1|2>> };
struct made { <<char|int>> field; } make(void) { struct made m = { 1 }; return m; }
<<char|int|long>> only_measured(void) { return 0; }
typedef char measured[sizeof(only_measured())];
int declared(int a);
__attribute__((overloadable)) int over(global int *p) { return p[<<0|1>>]; }
__attribute__((overloadable)) int over(global int *p, int at) { return <<0|p[2]>> + p[at]; }
int leaf(int a) { return a <<+|-|*>> <<1|20|-20|1u|3000000000>>; }
int branch(int a) { return <<leaf(a)|from_header(a)|a>> + <<1|2>>; }
void put(global int *out, int at, int value) { <<|out[7] = 7;>> out[at] = value; }
int declared(int a) { return a ^ <<1|2|3>>; }
]]

-- The four values of `at` make a fault in `put`, in the kernel, in `over`, and none.
local KERNELS = {
   [[kernel void NAME(global int *out, int at) {
      int v = branch(<<1|100|-1000>>) + <<0|over(out)|declared(9)>>;
      put(out, at == 0 ? 8 : 0, v); out[1 + (at == 1) * 8] = <<5|55555>>;
   }]],
   [[<<|__attribute__((reqd_work_group_size(1, 1, 1)))>> kernel void NAME(global int *out, int at) {
      int own[COUNT] = { <<1|2>> }; <<|/* 1 */|/* 22 */>> own[at == 1 ? 9 : 1] = (cell)(300 * SCALE);
      out[0] = own[0] + own[1] + sizeof own + sizeof(struct made) + 10 * sizeof(measured);
      out[1] = TWICE(<<3|4>>) + TABLE[0] * TABLE[1] + FIRST + over(out, at == 2 ? -1 : 0);
   }]],
   [[kernel void NAME(global int *out, int at) {
      switch (at) { case <<3|4>>: out[2] = (int)(<<0.5f|1.25e1f|-8.f>> * 16) -<<1|2| -3>>; }
#if COUNT > <<2|3>>
      out[3] = <<10|010|0xA1>> + sizeof(<<1|1L|5000000000>>);
#endif
      <<|out[4] = leaf(2);|out[4] = __LINE__;|first(out, at);>> out[at * 3 % 9 + 3 * (at == 2)] += 1;
   }]],
}

local function parse(template)
   local document, rest = { parts = {}, choices = {} }, 1
   for first, options, after in template:gmatch "()<<(.-)>>()" do
      local choice = {}
      for option in (options .. "|"):gmatch "(.-)|" do
         choice[#choice + 1] = option
      end
      table.insert(document.parts, template:sub(rest, first - 1))
      table.insert(document.parts, choice[1])
      choice.parts, choice.index, rest = document.parts, #document.parts, after
      table.insert(document.choices, choice)
   end
   table.insert(document.parts, template:sub(rest))
   return document
end

-- Returns a function that gives the files after one more edit.
local function make_editor()
   local documents, choices, last = { parse(HEADER), parse(SHARED) }, {}, nil
   for i, name in ipairs { "first", "second", "third", "fourth", "fifth" } do
      documents[i + 2] = parse((KERNELS[(i - 1) % 3 + 1]:gsub("NAME", name)) .. "\n")
   end
   local function draw_choice() -- Each comes once before any comes again.
      for _, document in ipairs(choices[1] and {} or { table.unpack(documents, 1, 5) }) do
         table.move(document.choices, 1, #document.choices, #choices + 1, choices)
      end
      return table.remove(choices, math.random(#choices))
   end
   local order = { 2, 3, 4, 5 }
   return function()
      if random.chance(0.1) then -- Kernels come, go and move. Others may call the first.
         order = random.pick { { 2, 3, 4, 5 }, { 2, 3, 5, 4 }, { 2, 3, 6, 5 }, { 2, 3, 7, 4, 5 } }
      end
      for _ = 1, random.chance(0.2) and 2 or 1 do
         last = random.chance(0.3) and last or draw_choice()
         local before = last.parts[last.index]
         repeat
            last.parts[last.index] = random.pick(last)
         until last.parts[last.index] ~= before
      end
      local main = {}
      for i, index in ipairs(order) do
         main[i] = table.concat(documents[index].parts)
      end
      return { ["header.h"] = table.concat(documents[1].parts), ["main.cl"] = table.concat(main) }
   end
end

-- What each kernel writes, or its fault with the place.
local function observe(program, first_at)
   local seen = {}
   for _, name in ipairs(text.sorted_keys(program)) do
      for at = first_at, 3 do
         local out <close> = program[name].context:buffer("int", 8)
         program[name](1, out, at)
         local fault = stream.finish_and_check()
         seen[name .. at] = fault or table.concat(out:read(), " ")
      end
   end
   return seen
end

local function run_edits(seed, count, is_unchecked)
   random.seed(seed)
   local edit, other_context, kinds = make_editor(), kiln.context(), {}
   local sketch <close> = Reloading.new(edit(), is_unchecked)
   for step = 1, count do
      local files = edit()
      local kind = sketch:save(files) == 0 and "unbuilt" or "built"
      if random.chance(0.3) then
         sketch:rest()
         luaunit.assertNil(sketch:build().is_temporary)
      end
      kinds[kind .. (sketch:build().is_temporary and " temporary" or "")] = true
      local _ <close> = builds.reuse:set(nil)
      local fresh <close> = other_context:program(sketch.sandbox:path "main.cl")
      local expected = observe(fresh, is_unchecked and 3 or 0)
      local label = ("seed %d, edit %d:\n%s%s"):format(
         seed,
         step,
         files["header.h"],
         files["main.cl"]
      )
      equal(observe(sketch.program, is_unchecked and 3 or 0), expected, label)
      if random.chance(0.3) then -- The kernels without checks are reused too.
         expected = observe(fresh, 3)
         local _ <close> = stream.measure()
         equal(observe(sketch.program, 3), expected, label)
      end
   end
   return kinds
end

local SEED = tonumber(os.getenv "KILN_TEST_SEED" or 1)
local BUILDS_SLOWLY = kiln.device().type == "cpu"

function suite.test_random_edits()
   local count = tonumber(os.getenv "KILN_TEST_COUNT") or BUILDS_SLOWLY and 3 or 60
   local kinds = run_edits(SEED, count)
   if count >= 60 then
      equal(text.sorted_keys(kinds), { "built", "built temporary", "unbuilt", "unbuilt temporary" })
   end
end

function suite.test_random_edits_without_checks()
   luaunit.skipIf(not quirks.of(kiln.device()).compiles_at_launch, "they are built whole")
   run_edits(SEED, tonumber(os.getenv "KILN_TEST_COUNT") or 3, true)
end

local TWO = [[
int twice(int a) { return 2 * a; }
kernel void edited(global long *out) { out[0] = %s; }
kernel void spared(global long *out) { out[0] = twice(21); }
]]

local function result_of(kernel)
   local out <close> = kiln.buffer("long", 1)
   kernel(1, out)
   luaunit.assertNil(stream.finish_and_check())
   return out:get(0)
end

function suite.test_the_driver_gets_only_what_has_changed()
   local sketch <close> = Reloading.new { ["main.cl"] = TWO:format "1" }
   equal(sketch:save { ["main.cl"] = TWO:format "1 + 1" }, 1)
   expect.contains(sketch:build().code, "void edited")
   luaunit.assertNil(sketch:build().code:match "spared" or sketch:build().code:match "twice")
   equal(sketch:save { ["main.cl"] = "// Moved.\n" .. TWO:format "1+1" }, 0)
   equal({ result_of(sketch.program.edited), result_of(sketch.program.spared) }, { 2, 42 })
end

function suite.test_a_declined_program_is_built_whole()
   local _ <close> = errors.warn:set(function() end)
   local sketch <close> = Reloading.new { ["main.cl"] = TWO:format "_Generic(0, default: 1)" }
   equal(sketch:save { ["main.cl"] = TWO:format "_Generic(0, default: 2)" }, 1)
   expect.contains(sketch:build().code, "void edited", "void spared")
   equal({ result_of(sketch.program.edited), sketch:build().is_temporary }, { 2 })
end

-- An expression, three numbers for its `@`, and its value with the last.
local VARIABLE = {
   { "@ * 3", "1", "2", "-7", -21 },
   { "as_uint(@)", "0.5f", "1e-3f", "-0.1f", 0xBDCCCCCD },
   { "5 -@", "1", "2", " -3", 8 },
   { "@ + 1", "1u", "2u", "4294967295u", 0 },
   { "@ + 1", "0x80000000", "0x80000001", "0xFFFFFFFF", 0 },
   { "@ * 2", "1L", "2L", "-5000000000", -10000000000 },
   { "sizeof(@) + (@ < 0)", "1ul", "2ul", "-3ul", 8 },
   { "twice(@)", "1", "2", "010", 16 },
}
if kiln.device().extensions.cl_khr_fp64 then
   table.insert(VARIABLE, { "as_long(@)", "0.5", "0.25", "0.1", 0x3FB999999999999A })
end

function suite.test_a_number_that_has_changed_needs_no_further_build()
   for _, case in ipairs { table.unpack(VARIABLE, 1, BUILDS_SLOWLY and 2 or #VARIABLE) } do
      local function with(i)
         return { ["main.cl"] = TWO:format((case[1]:gsub("@", case[i]))) }
      end
      local sketch <close> = Reloading.new(with(2))
      equal({ sketch:save(with(3)), sketch:build().is_temporary }, { 1, true }, case[1])
      equal({ sketch:rest(), sketch:build().is_temporary }, { 1 }, case[1])
      equal({ sketch:save(with(4)), result_of(sketch.program.edited) }, { 0, case[5] }, case[1])
      equal(sketch.loads, 1)
   end
end

-- A body in which `@` changes from 2 to 4, and what it then gives.
local CONSTANT = {
   ["int a[@]; out[0] = sizeof a;"] = 16,
   ["const int n = @; int a[n]; out[0] = sizeof a;"] = 16,
   ["switch (out[0] + 4) { case @: out[0] = 1; }"] = 1,
   ["enum { A = @ }; out[0] = A;"] = 4,
   ["constant int c = @; out[0] = c;"] = 4,
   ["typedef int __attribute__((ext_vector_type(@))) v; out[0] = sizeof(v);"] = 16,
   ["\n#if @ > 3\nout[0] = 1;\n#endif\n"] = 1,
   ["\n#pragma unroll @\nfor (int i = 0; i < 8; i++) out[0]++;"] = 8,
   ["\n#define GLUE(a, b) a##b\nGLUE(int, @) v; out[0] = sizeof v;"] = 16,
   ["\n#define QUOTE(a) #a\nout[0] = QUOTE(@)[0];"] = ("4"):byte(),
   ["out[0] = '@';"] = ("4"):byte(),
   ["out[0] = 1; /* @ */"] = 1,
   ["out[0] = sizeof(@000000000);"] = 8,
   ["const sampler_t s = @ | 0x10; out[0] = 1;"] = 1,
   ["out[0] = pure(); } __attribute__((const)) int pure(void) { return @;"] = 4,
}

function suite.test_numbers_that_must_be_constants_are_built()
   luaunit.skipIf(BUILDS_SLOWLY, "only the front end decides this")
   for _, body in ipairs(text.sorted_keys(CONSTANT)) do
      local function with(number)
         local code = "int pure(void); kernel void k(global long *out) { %s }"
         return { ["main.cl"] = code:format((body:gsub("@", number))) }
      end
      local sketch <close> = Reloading.new(with "2")
      sketch:save(with "4")
      equal({ result_of(sketch.program.k), sketch:build().is_temporary }, { CONSTANT[body] }, body)
   end
end

function suite.test_measurements_get_the_true_code()
   local sketch <close> = Reloading.new { ["main.cl"] = TWO:format "1" }
   for number = 2, 3 do
      sketch:save { ["main.cl"] = TWO:format(number) }
      luaunit.assertTrue(sketch.reloader:is_reloading())
      local _ <close> = stream.measure()
      equal({ result_of(sketch.program.edited), sketch:build().is_temporary }, { number, true })
      equal(sketch:build().plain.code, TWO:format(number))
   end
end

function suite.test_a_kernel_tells_its_limits_without_a_build_for_each_number()
   local sketch <close> = Reloading.new { ["main.cl"] = TWO:format "1" }
   sketch:save { ["main.cl"] = TWO:format "2" }
   local limit = sketch.program.edited.work_group_size
   sketch:save { ["main.cl"] = TWO:format "3" }
   equal({ sketch.program.edited.work_group_size, sketch:build().plain }, { limit })
end

function suite.test_replaced_builds_are_released()
   local sketch <close> = Reloading.new { ["main.cl"] = TWO:format "1" }
   local replaced = setmetatable({}, { __mode = "v" })
   for _, value in ipairs { "2", "3", "4", "1 + 1", "1 - 1" } do
      replaced[value] = sketch:build()
      sketch:save { ["main.cl"] = TWO:format(value) }
      result_of(sketch.program.edited)
   end
   collectgarbage()
   collectgarbage() -- The first has run the finalizers.
   equal(text.sorted_keys(replaced), {})
end

function suite.test_the_top_level_runs_twice_only_for_a_drag()
   local results = {}
   local sketch <close> = Reloading.new({ ["main.cl"] = TWO:format "1" }, false, function(program)
      results[#results + 1] = result_of(program.edited)
   end)
   sketch:save { ["main.cl"] = TWO:format "2" }
   sketch:rest()
   sketch.reloader:note_drag()
   sketch:save { ["main.cl"] = TWO:format "3" }
   luaunit.assertTrue(sketch:build().is_temporary)
   sketch:rest()
   equal(results, { 1, 2, 3, 3 })
end

return suite
