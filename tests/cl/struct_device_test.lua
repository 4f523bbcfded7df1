-- Types that only the compiler knows. Kernels read and write every field to check the layouts.
local Sandbox = require "support.sandbox"
local compile = require "kiln.compiler.compile"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local programs = require "kiln.cl.program"

local suite = {}

compile.stop_caching()

local DECLARATIONS = [[
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double wide;
#else
typedef long wide;
#endif
#define N 2
#define REAL float
#define PAIR(name) short name##_low, name##_high;
#define ALIGNED(n) __attribute__((aligned(n)))
#define RECORD(name) typedef struct name name; struct name
typedef REAL real;
typedef real triple[3];
typedef enum { SLOW = -1, FAST } Mode;
enum Colour { RED, GREEN };
typedef struct { char tag; float3 at; } Inner;
typedef struct Nested { uchar a; Inner inner[N]; triple t; int grid[N][N + 1]; Mode mode; wide w; } Nested;
struct __attribute__((packed)) Packed { char a; int b; short c; };
typedef struct ALIGNED(32) { char a; char b ALIGNED(8); } Aligned;
#pragma pack(push, 2)
typedef struct { char a; long b; } Pragma;
#pragma pack(pop)
typedef union { uint whole; uchar bytes[4]; } Word;
typedef struct { char a; struct { short b; int c; }; struct { char d; } named; } Anonymous;
RECORD(Made) {
    PAIR(x)
#if N > 2
    long absent;
#else
    unsigned char present;
#endif
    float step, length;
    global struct Made *next;
    global float (*rows)[4];
};
struct Opaque;
typedef image2d_t Picture;
typedef sampler_t Sampler;
]]

-- The paths to each type's numbers, as C and as Lua write them.
local FIELDS = {
   Nested = "a inner[0].tag inner[1].tag inner[1].at.z t[2] grid[0][2] grid[1][0] mode w",
   ["struct Packed"] = "a b c",
   Aligned = "a b",
   Pragma = "a b",
   Anonymous = "a b c named.d",
   Made = "x_low x_high present step length",
}

local function kernel_name(name)
   return "copy_" .. name:match "%w+$"
end

local kernels = {
   [[
kernel void scalars(global real *out, real r, Mode mode, enum Colour colour, global Word *word) {
    out[0] = r; out[1] = mode; out[2] = colour; out[3] = word->bytes[1];
}
kernel void by_value(global float *out, char before, Inner inner, char after) {
    out[0] = inner.tag; out[1] = inner.at.z; out[2] = after;
}
kernel void packed_value(global int *out, struct Packed packed) { out[0] = packed.b; out[1] = packed.c; }
kernel void opaque(global struct Opaque *o) { *(global uchar *)o = 3; }
kernel void sample(Picture picture, const Sampler sampler, global float4 *out) {
    *out = read_imagef(picture, sampler, (int2)(0, 0));
}]],
}
for name, paths in pairs(FIELDS) do
   local lines =
      { ("kernel void %s(global %s *s, global int *out) {"):format(kernel_name(name), name) }
   for path in paths:gmatch "%S+" do
      lines[#lines + 1] = ("out[%d] = s[0].%s; s[1].%s = %d;"):format(
         #lines,
         path,
         path,
         50 + #lines
      )
   end
   kernels[#kernels + 1] = table.concat(lines, "\n") .. "\nout[0] = sizeof *s; }"
end
table.sort(kernels)
local program = kiln.compile(DECLARATIONS .. table.concat(kernels, "\n"))

-- The table and key that a C path leads to.
local function follow(value, path)
   local key
   for step in path:gsub("%.z$", "[2]"):gmatch "[%w_]+" do
      value, key = key and value[key] or value, tonumber(step) and tonumber(step) + 1 or step
   end
   return value, key
end

for name, paths in pairs(FIELDS) do
   suite["test_layout_of_" .. name:match "%w+$"] = function()
      local type = kiln.type(program, name)
      local structs, out = kiln.buffer(type, 2), kiln.buffer("int", 16)
      local given, list = structs:get(0), {}
      for path in paths:gmatch "%S+" do
         list[#list + 1] = path
         local holder, key = follow(given, path)
         holder[key] = #list
      end
      structs:set(0, given)
      program[kernel_name(name)](1, structs, out)
      luaunit.assertEquals(type.size, out:get(0))
      for i, path in ipairs(list) do
         local holder, key = follow(structs:get(1), path)
         luaunit.assertEquals({ out:get(i), holder[key] }, { i, 50 + i }, path)
      end
   end
end

function suite.test_members_are_those_that_the_preprocessor_leaves()
   local names = {}
   for i, field in ipairs(kiln.type(program, "Made").fields) do
      names[i] = field.name
   end
   luaunit.assertEquals(names, { "x_low", "x_high", "present", "step", "length", "next", "rows" })
end

function suite.test_typedefs_enums_and_unions()
   local out, word =
      kiln.buffer("float", 4), kiln.buffer(kiln.type(program, "Word"), { { whole = 0x0700 } })
   program.scalars(1, out, 0.5, -1, 1, word)
   luaunit.assertEquals(out:read(), { 0.5, -1, 1, 7 })
   expect.error(function()
      program.scalars(1, kiln.buffer("int", 4), 0.5, -1, 1, word)
   end, "real", "float", "int")
end

function suite.test_the_members_of_a_union_must_agree()
   local words = kiln.buffer(kiln.type(program, "Word"), { { whole = 0x0700 }, { whole = 0 } })
   local word = words:get(0)
   words:set(1, word)
   word.whole = 5
   expect.error(function()
      words:set(1, word)
   end, "disagree", "only the one to store")
   luaunit.assertEquals(words:get(1).whole, 0x0700)
end

function suite.test_structs_by_value()
   local out = kiln.buffer("float", 3)
   program.by_value(1, out, 1, { tag = 2, at = { 0, 0, 3 } }, 4)
   luaunit.assertEquals(out:read(), { 2, 3, 4 })
end

function suite.test_structs_by_value_with_padding_at_the_end()
   local padded = kiln.compile [[
typedef struct { int a; char b; } Tail;
typedef struct { long first; Tail last; } Outer;
typedef struct { Tail pair[2]; int z; } Gaps;
kernel void tails(global int *out, Tail tail, Outer outer, char after) {
    out[0] = tail.a; out[1] = tail.b; out[2] = outer.last.b; out[3] = after;
}
kernel void gaps(global int *out, Gaps gaps) { out[0] = gaps.z; }]]
   local out, tail = kiln.buffer("int", 4), { a = 1, b = 2 }
   padded.tails(1, out, tail, { first = 0, last = { a = 0, b = 3 } }, 4)
   luaunit.assertEquals(out:read(), { 1, 2, 3, 4 })

   local function launch()
      padded.gaps(1, out, { pair = { tail, tail }, z = 5 })
   end
   if expect.driver == "rusticl" then -- By its count the struct ends before `z`.
      expect.error(launch, "padding in the struct 'gaps'", "pass it in a buffer")
      return
   end
   launch()
   luaunit.assertEquals(out:get(0), 5)
end

function suite.test_packed_structs_by_value()
   local out = kiln.buffer("int", 2)
   if expect.driver == "rusticl" then -- It reads a misaligned argument from a rounded offset.
      expect.error(function()
         program.packed_value(1, out, { a = 1, b = 70000, c = 5 })
      end, "rusticl misreads", "pass it in a buffer")
      return
   end
   program.packed_value(1, out, { a = 1, b = 70000, c = 5 })
   luaunit.assertEquals(out:read(), { 70000, 5 })
end

function suite.test_typedefs_of_images_and_samplers()
   local picture, out = kiln.image("rgba32f", 1, 1), kiln.buffer("float4", 1)
   picture:write { { 1, 2, 3, 4 } }
   program.sample(1, picture, kiln.sampler {}, out)
   luaunit.assertEquals(out:get(0), { 1, 2, 3, 4 })
end

function suite.test_a_type_without_a_layout_takes_bytes()
   local bytes = kiln.buffer("uchar", 1)
   program.opaque(1, bytes)
   luaunit.assertEquals(bytes:get(0), 3)
   expect.error(function()
      kiln.type(program, "Opaque")
   end, "no layout")
end

function suite.test_macros_cannot_confuse_the_probe()
   local odd =
      kiln.compile "#define float long\ntypedef struct { float a; } S;\n#define a b\nkernel void k(S s) {}"
   luaunit.assertEquals(tostring(odd.k.parameters[1].type), "S { long a; }")
end

function suite.test_type_names()
   luaunit.assertIs(kiln.type(program, "Packed"), kiln.type(program, "struct Packed"))
   luaunit.assertIs(kiln.type(program, "float4"), kiln.type "float4")
   luaunit.assertEquals(kiln.type(program, "REAL").scalar, "float")
   expect.error(function()
      kiln.type(program, "Nestde")
   end, "did you mean 'Nested'?")
   expect.error(function()
      kiln.type(program, "int; int")
   end, "the name of a type")
end

-- What hot reload does. Returns how often the driver's compiler ran.
local function reload()
   local run, count = compile.run, 0
   function compile.run(...)
      count = count + 1
      return run(...)
   end
   local job = compile.in_background(programs.rebuild_changed)
   local succeeded, changed
   repeat
      succeeded, changed = coroutine.resume(job)
      require("kiln.native").system.sleep(0.002)
   until coroutine.status(job) == "dead"
   compile.run = run
   for state, build in pairs(assert(succeeded, changed) and changed) do
      programs.install(state, build)
   end
   return count
end

function suite.test_reloading()
   local body = '#include "p.h"\nkernel void k(global P *p) {\n#if 1\np->b = %d;\n#endif\n}'
   local box =
      Sandbox.new { ["p.h"] = "typedef struct { int a, b; } P;", ["k.cl"] = body:format(1) }
   local edited <close> = kiln.program(box:path "k.cl")
   local kernel, kept = edited.k, kiln.buffer(kiln.type(edited, "P"), 1)
   luaunit.assertEquals(reload(), 0)

   box:write("k.cl", body:format(2))
   luaunit.assertEquals(reload(), 1, "a new body needs no new probe")
   kernel(1, kept)
   luaunit.assertEquals(kept:get(0), { a = 0, b = 2 })

   box:write("p.h", "typedef struct { int b, a; } P;")
   luaunit.assertEquals(reload(), 2)
   expect.error(function()
      kernel(1, kept)
   end, "another layout")
end

function suite.test_a_program_that_has_been_collected_is_not_built_again()
   local box = Sandbox.new { ["k.cl"] = "kernel void k(int n) {}" }
   collectgarbage "stop"
   kiln.program(box:path "k.cl")
   box:write("k.cl", "broken")
   collectgarbage()
   local succeeded, count = pcall(reload)
   collectgarbage "restart"
   luaunit.assertEquals({ succeeded, count }, { true, 0 })
end

return suite
