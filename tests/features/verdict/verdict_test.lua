-- What counts as an edit of a kernel, and what its figures allow to be said.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local fingerprint = require "kiln.compiler.frontend.fingerprint"
local conclusion = require "kiln.features.verdict.conclusion"
local kiln = require "kiln"
local luaunit = require "luaunit"
local sources = require "kiln.compiler.source"

local suite = {}

local CODE = [[
#define GAIN (2)
#define MAKE(name) float name(float v)
constant char TITLE[] = "a (b) c";
typedef struct { float x; } Dot;
float inner(float v) { return v - -1; }
float outer(float v) { return inner(v) * GAIN; }
float lonely(float v) { return v + 4; }
MAKE(made) { return v * 5; }
kernel __attribute__((reqd_work_group_size(8, 1, 1)))
void first(global float *x) { *x = outer(*x) + '('; }
kernel void second(global float *x) { *x = made(6); }
]]

local context = kiln.context()

-- As much of a build as the front end needs, so the driver need not accept the code.
local function build_of(code)
   local request = { path = Sandbox.new():write("a.cl", code), defines = {}, include_folders = {} }
   return { context = context, source = assert(sources.resolve(request)), options = "" }
end

local function changed_by(old, new, code)
   code = code or CODE
   local from, to = code:find(old, 1, true)
   local before, names = build_of(code), {}
   local edited = build_of(code:sub(1, from - 1) .. new .. code:sub(to + 1))
   for _, name in ipairs { "first", "second" } do
      names[#names + 1] = not fingerprint.is_same(before, edited, name) and name or nil
   end
   return table.concat(names, " ")
end

function suite.test_an_edit_reaches_the_kernels_that_depend_on_it()
   for _, case in ipairs {
      { "v - -1", "v - -2", "first" },
      { "v - -1", "v --1", "first" },
      { "(8, 1, 1)", "(16, 1, 1)", "first" },
      { "'('", "')'", "first" },
      { "made(6)", "made(7)", "second" },
      { "v + 4", "v + 5", "" },
      { "v * 5", "v * 6", "second" },
      { "GAIN (2)", "GAIN(2)", "first" },
      { "GAIN (2)", "GAIN (3)", "first" },
      { "#define GAIN", "#define UNUSED 1\n#define GAIN", "" },
      { "typedef", "#if GAIN > 2\nconstant int SKIPPED = 1;\n#endif\ntypedef", "" },
      { "a (b) c", "a (b)  c", "first second" },
      { "float x;", "int x;", "first second" },
   } do
      luaunit.assertEquals(changed_by(case[1], case[2]), case[3], case[2])
   end
end

function suite.test_comments_and_layout_are_no_edit()
   local before = build_of(CODE)
   for at in CODE:gmatch "()[;{}\n]" do
      local comment = CODE:sub(at, at) == "\n" and " // it's { here" or ' /* " } */ '
      local edited = build_of(CODE:sub(1, at - 1) .. comment .. CODE:sub(at))
      luaunit.assertTrue(fingerprint.is_same(before, edited, "first"), at)
   end
   luaunit.assertEquals(changed_by("return inner(v) * GAIN;", "\n\treturn inner( v )*GAIN ;\n"), "")
end

function suite.test_a_macro_in_a_pragma_is_part_of_the_code()
   local code = [[
#define TURNS 2
kernel void first(global int *x) {
#pragma unroll TURNS
   for (int i = 0; i < 8; i++) x[i] = i;
}
kernel void second(global int *x) {}]]
   expect.contains(changed_by("TURNS 2", "TURNS 4", code), "first")
end

function suite.test_calls_are_followed_through_a_statement_that_clang_cannot_parse()
   local code = [[
int helper(global int *x) { return atomic_inc(x) + 1; }
kernel void first(global int *x) { vendor_type v = (vendor_type)helper(x); }
kernel void second(global int *x) { printf("%d", *x); }]]
   luaunit.assertEquals(changed_by("+ 1", "+ 2", code), "first")
   luaunit.assertTrue(fingerprint.calls(build_of(code), "first", "^atom"))
   local without_first = code:gsub("kernel void first", "vendor_block {}\n%0")
   expect.contains(changed_by("+ 1", "+ 2", without_first), "first")
end

function suite.test_only_calls_that_the_kernel_reaches_count()
   local build = build_of [[
#define LOG(v) printf("%d", v)
void report(int v) { LOG(v); }
kernel void first(global int *x) { report(*x); }
kernel void second(global int *atoms) { *atoms = 1; }]]
   luaunit.assertTrue(fingerprint.calls(build, "first", "^printf$"))
   luaunit.assertFalse(fingerprint.calls(build, "second", "^printf$"))
   luaunit.assertFalse(fingerprint.calls(build, "second", "^atom"))
end

function suite.test_without_an_outline_the_whole_text_counts()
   local function unparsed(code, spirv)
      local build = build_of(code)
      build.parsed, build.source.spirv = { failure = "no clang" }, spirv
      return build
   end
   luaunit.assertTrue(fingerprint.is_same(unparsed(CODE), unparsed(CODE), "first"))
   luaunit.assertFalse(fingerprint.is_same(unparsed(CODE), unparsed(CODE .. "//"), "first"))
   luaunit.assertFalse(fingerprint.is_same(unparsed("", "a"), unparsed("", "b"), "first"))
   luaunit.assertTrue(fingerprint.calls(unparsed "// printf", "first", "^printf$"))
end

-- A machine that drifts, and on which a third of all launches are held up badly.
local function sample(rounds, gain, jitter, stalls)
   local old, new, pace = {}, {}, 1
   for round = 1, rounds do
      pace = pace * (0.9 + 0.2 * math.random())
      for list, seconds in pairs { [old] = gain, [new] = 1 } do
         local stall = math.random() < stalls and 5 * math.random() or 0
         list[round] = pace * seconds * (1 + jitter * math.random() + stall)
      end
   end
   return old, new
end

function suite.test_noise_does_not_read_as_a_change()
   math.randomseed(7)
   for _, rounds in ipairs { 3, 6, 12, 24, 96 } do
      local false_alarms = 0
      for _ = 1, 300 do
         local kind = conclusion.speed(sample(rounds, 1, 0.3, 1 / 3)).kind
         false_alarms = false_alarms + (kind == "same" and 0 or 1)
      end
      luaunit.assertTrue(false_alarms <= (rounds == 3 and 6 or 1), rounds .. ": " .. false_alarms)
   end
end

function suite.test_the_wordings()
   math.randomseed(7)
   local function to_text(gain, output)
      return conclusion.to_text {
         speed = conclusion.speed(sample(48, gain, 0.001, 0)),
         output = output,
      }
   end
   local unchanged, deviation =
      { kind = "unchanged" }, { count = 312, largest = 0.02, not_finite = 0 }
   luaunit.assertEquals(to_text(1.42, unchanged), "1.42× faster (±1%), output unchanged")
   luaunit.assertEquals(to_text(0.5, unchanged), "2.00× slower (±1%), output unchanged")
   luaunit.assertEquals(
      to_text(1, { kind = "differs", deviation = deviation }),
      "no measurable change in speed (±1%), output differs in 312 values, max 0.02"
   )
   expect.contains(to_text(1.02, unchanged), "no measurable change in speed (±2%)")
   luaunit.assertEquals(conclusion.speed(sample(96, 1.42, 0.3, 1 / 3)).kind, "faster")
end

function suite.test_who_is_blamed_for_varying_output()
   local function apart(largest, not_finite)
      return { count = largest > 0 and 9 or 0, largest = largest, not_finite = not_finite or 0 }
   end
   local none, both = { old = false, new = false }, { old = true, new = true }
   for _, case in ipairs {
      { "differs", apart(1), apart(0), apart(0), none },
      { "varies", apart(1e-6), apart(2e-6), apart(1e-6), none },
      { "varies", apart(1e-6), apart(0), apart(1e-6), both },
      { "newly varies", apart(1), apart(0), apart(1), { old = false, new = true } },
      { "beyond variation", apart(1), apart(1e-6), apart(1e-6), both },
      { "beyond variation", apart(1e-6, 2), apart(1e-6), apart(1e-6), both },
   } do
      luaunit.assertEquals(conclusion.output(table.unpack(case, 2)).kind, case[1])
   end
   luaunit.assertTrue(conclusion.output(apart(1), apart(0), apart(0), both).has_atomics)
end

return suite
