-- What all algorithms share: their errors, contexts, and temporary memory.
local Call = require "kiln.algo.call"
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local algorithms = require "support.algorithms"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local memories = require "kiln.cl.memory"
local mistakes = require "support.mistakes"
local native = require "kiln.native"
local random = require "support.random"

local suite = {}

local floats, ints = kiln.buffer("float", { 3, 1, 2, 0 }), kiln.buffer("int", 4)
local other = kiln.context()

local function released()
   local buffer <close> = kiln.buffer("float", 4)
   return buffer
end

function suite.test_mistakes_are_explained()
   local short, foreign, mapped = floats:slice(1), other:buffer("float", 4), floats:clone()
   local _ <close> = mapped:map()
   mistakes.check {
      {
         algo.sum,
         { { 1, 2 } },
         "algo.sum: the first argument must be a buffer, but got a table of 2 values",
      },
      { algo.sum, { released() }, "but got a released buffer" },
      { algo.sum, { mapped }, "the buffer is mapped" },
      { algo.sum, { floats, 2 }, "inputs need an expression in place of the buffer" },
      { algo.dot, { floats, floats, 2 }, "algo.dot takes at most 2 arguments, but got 3" },
      { algo.sum, { "x" }, "the inputs must be a table" },
      { algo.max, { "x", { x = 1 } }, "the length is unknown" },
      { algo.min, { "x + y", { x = floats, y = short } }, "'y' must have as many elements" },
      { algo.sum, { floats:as "half" }, "holds half; use algo.convert" },
      { algo.argmin, { floats:as "float2" }, "but holds float2" },
      { algo.dot, { floats, ints }, "must hold float, like the first, but holds int" },
      { algo.dot, { floats, short }, "as many elements as the first, 4, but has 3" },
      { algo.dot, { floats, foreign }, "the second buffer is in another context" },
      { algo.reduce, { floats, "a * b" }, "needs its identity" },
      { algo.reduce, { ints, "a * b", 0.5 }, "the identity is int, but got 0.5" },
      { algo.scan, { floats, { exlusive = true } }, "did you mean 'exclusive'?" },
      { algo.scan, { floats, { identity = 1 } }, "need option 'operator'" },
      { algo.sort, { floats, floats }, "the keys and the values share memory" },
      { algo.sort, { floats, { 1, 2, 3, 4 } }, "the values must be a buffer" },
      { algo.sort, { floats, { bits = 3 } }, "needs uint or ulong keys" },
      { algo.sort, { ints:as "uint", { bits = 33 } }, "uint has only 32" },
      { algo.histogram, { floats, 0 }, "a whole number from 1 up" },
      { algo.histogram, { floats, 4, { min = 2, max = 1 } }, "is above option 'max'" },
      { algo.histogram, { floats, 4, { min = 0, max = 1 / 0 } }, "option 'max' is not finite" },
      {
         algo.matmul,
         { floats:as("float", 2, 2), short },
         "has 2 columns, but the second has 3 rows",
      },
      { algo.convert, { floats:as "float2", "int" }, "cannot convert float2 to int; use int2" },
      { algo.iota, { ints, 0, 0.5 }, "the step is long, but got 0.5" },
      { algo.convert, { floats, floats }, "or { into = buffer }" },
      { algo.convert, { floats, { into = floats:slice(1) } }, "option 'into'" },
      { algo.compact, { floats, "x > a", { values = { a = 1 } } }, "did you mean 'inputs'?" },
      { algo.compact, { floats, function() end }, "must be a string or a buffer" },
      { algo.map, { "float", "i" }, "the length is unknown" },
      { algo.map, { floats, "x", { x = short } }, "'x' must have as many elements as the target" },
      { algo.map, { floats, "x", { floats } }, "the inputs must have the names" },
      { algo.map, { floats, "half", { half = 0.5 } }, "'half' is a reserved word" },
      { algo.map, { floats, "x", { x = "2" } }, "'x' must be a buffer, a number or a vector" },
      { algo.map, { floats, "1", {}, { header = "absent.h" } }, "there is no header" },
   }
   expect.error(function()
      return algo.summ
   end, "did you mean 'sum'?")
   expect.error(function()
      return algo.mean
   end, "algo.sum(buffer) / #buffer")
end

function suite.test_errors_in_expressions_name_the_script_and_not_the_kernel()
   local named = { speed = floats }
   for code, fragment in pairs {
      ["2 * sped"] = "in the expression \"2 * sped\": use of undeclared identifier 'sped'; did you mean 'speed'?",
      ["speed[i + 1]"] = "pass slices to read its neighbours",
      ["mine(speed)"] = "a function of your own needs option 'header'",
      ["speed +"] = "expected expression",
      ["(float2)(speed)"] = "cannot store 'float2' as 'float'",
      ["speed = 1"] = "cannot assign",
      ["speed >>= 1"] = "cannot assign",
      ["speed, 1"] = "has a comma that would drop",
      ["2 * (speed, 1)"] = "write a vector as (float2)(a, b)",
      ["speed ** 2"] = "use pow(a, b)",
      ["speed ~= 2"] = "use !=",
      ["speed > 0 and speed < 1"] = "use &&",
      ["(speed"] = "is missing a )",
      ["1); } void f() { (1"] = "must be one expression",
      ["1) + (2"] = "has an unmatched )",
      ["1\n#include <x>"] = "cannot contain #",
      ["1 /* open"] = "an unterminated comment",
      [" "] = "is empty",
      [("("):rep(500)] = "nests brackets",
      [("-"):rep(60000) .. "1"] = "is longer than",
   } do
      local message = expect.error(function()
         algo.map(floats, code, named)
      end, "algo.map: ", fragment)
      luaunit.assertNotStrContains(message:lower(), "kiln_")
      luaunit.assertNotStrContains(message, "map.cl")
   end
   mistakes.check {
      {
         algo.compact,
         { floats, "value > 1" },
         "in the test",
         "use x or i, or add it to the inputs",
      },
      { algo.compact, { floats:as "float2", "x > 1" }, "wrap it in any() or all()" },
   }
   expect.error(function()
      algo.reduce(floats, "a + c", 0)
   end, "algo.reduce: in the operator \"a + c\": use of undeclared identifier 'c'")
end

function suite.test_habits_from_other_languages_get_a_remedy()
   if expect.driver ~= "oclgrind" and expect.driver ~= "nvidia" then
      return luaunit.skip "each is a build, and those are slow here"
   end
   local named = { x = floats }
   mistakes.check {
      { algo.map, { floats, "x ^ 2", named }, "use pow(a, b)" },
      { algo.map, { floats, "abs(x)", named }, "use fabs" },
      { algo.map, { floats, "sin(i)" }, "sin((float)i)" },
      { algo.map, { floats, "x * pi", named }, "use M_PI_F" },
      { algo.map, { floats, "math.sin(x)", named }, "no prefix" },
      { algo.map, { floats, "2 * x" }, "add it to the inputs, as in { x = ... }" },
      { algo.reduce, { floats, "+", 0 }, 'as in "a + b"' },
      { algo.reduce, { floats, "max", 0 }, '"max(a, b)"' },
   }
   local code = "(x >= 2) + (x <= 0) + (x == 1) + (x != ',') + ((float2) (fmin (x, 1), 0)).x"
   luaunit.assertEquals(algo.map("float", code, named):read(), { 3, 3, 3, 2 })
end

function suite.test_headers()
   if expect.driver == "pocl" then
      return luaunit.skip "builds are slow, and the other drivers cover this"
   end
   local sandbox = Sandbox.new {
      ["größe.h"] = "\xEF\xBB\xBFtypedef struct { int id; float mass; } Body;\r\n"
         .. "float weight(Body body) { return 10 * body.mass; }\r\n",
      ["broken.h"] = "float f(float x) {\n   return y;\n}\n",
   }
   local header = sandbox:path "größe.h"
   local bodies = kiln.buffer(kiln.type(kiln.program(header), "Body"), { { id = 1, mass = 2 } })
   luaunit.assertEquals(
      algo.map("float", "weight(b)", { b = bodies }, { header = header }):read(),
      { 20 }
   )
   mistakes.check {
      { algo.map, { "float", "b.mass", { b = bodies } }, "needs the definition of Body" },
      {
         algo.map,
         { floats, "1", {}, { header = sandbox:path "broken.h" } },
         "broken.h:2:11: error: ",
      },
   }
end

function suite.test_other_contexts_and_shared_memory()
   do
      local context <close> = kiln.context()
      local has_svm, numbers = pcall(context.svm, context, "float", { 9, 3, 1, 2 })
      numbers = has_svm and numbers or context:buffer("float", { 9, 3, 1, 2 })
      luaunit.assertEquals(algo.sum(numbers:slice(1)), 6)
   end
   local sorted = algo.sort(other:buffer("uint", { 3, 1, 2 }))
   luaunit.assertEquals(sorted:read(), { 1, 2, 3 })
end

function suite.test_temporary_memory_is_reused_and_can_be_freed()
   local keys = other:buffer("uint", 300)
   algo.trim(other)
   collectgarbage()
   local before, allocate, allocations = native.memory.total_bytes(), memories.allocate, 0
   algo.sort(keys:slice(1))
   memories.allocate = function(...)
      allocations = allocations + 1
      return allocate(...)
   end
   for count = 299, 290, -3 do
      algo.sort(keys:slice(1, count))
   end
   memories.allocate = allocate
   luaunit.assertEquals(allocations, 0)
   luaunit.assertTrue(native.memory.total_bytes() > before)
   algo.trim(other)
   luaunit.assertTrue(native.memory.total_bytes() <= before)
end

function suite.test_temporary_memory_makes_way_when_there_is_no_room()
   do
      local gone <close> = kiln.context()
      require("kiln.algo.scratch").acquire("test", gone, floats.type, 1).is_in_use = false
   end
   algo.trim(other)
   local idle, busy = Call.begin("test", other), Call.begin("test", other)
   local spare, needed = idle:scratch("uint", 1024), busy:scratch("uint", 1024)
   idle:finish()
   collectgarbage()
   local create, limit = native.memory.create, native.memory.total_bytes() - 4096
   function native.memory.create(...)
      if native.memory.total_bytes() > limit then
         return nil, "full", true
      end
      return create(...)
   end
   local made, failure = pcall(kiln.buffer, "uint", 1)
   native.memory.create = create
   luaunit.assertTrue(made, tostring(failure))
   luaunit.assertFalse((select(2, native.object.class_of(spare))))
   needed:set(1023, 7)
   luaunit.assertEquals(needed:get(1023), 7)
   busy:finish()
end

-- Each call may work, or fail with an error at the caller's line that says nothing of Kiln's insides.
function suite.test_random_arguments()
   if expect.driver ~= "oclgrind" then
      return luaunit.skip "calls that happen to be right start builds, which are quick only on Oclgrind"
   end
   random.seed(8)
   local buffers = {
      floats,
      floats:slice(1, 2),
      floats:as("float", 2, 2),
      ints,
      ints:as "uint",
      kiln.buffer("float", 0),
      kiln.buffer("float2", 4),
      kiln.buffer("uchar", 1, 2, 2),
      other:buffer("float", 4),
   }
   local odd = {
      0,
      1,
      2,
      -1,
      0.5,
      1e300,
      0 / 0,
      math.mininteger,
      1 << 62,
      true,
      false,
      "",
      "%s",
      "x",
      "a + b",
      "float",
      "\0",
      print,
      kiln.null,
      kiln.type "int",
      kiln.image("r32f", 4),
      other,
      released(),
   }
   local keys = {
      "x",
      "i",
      "into",
      "min",
      "max",
      "bits",
      "descending",
      "exclusive",
      "operator",
      "identity",
      "inputs",
      "header",
      1,
      2,
   }
   local function any()
      if random.chance(0.25) then
         return {
            [random.pick(keys)] = any(),
            [random.pick(keys)] = random.chance(0.4) and any() or nil,
         }
      end
      return random.pick(random.chance(0.4) and buffers or odd)
   end
   for _, name in ipairs {
      "map",
      "iota",
      "convert",
      "sum",
      "argmax",
      "min",
      "dot",
      "reduce",
      "scan",
      "compact",
      "histogram",
      "sort",
      "matmul",
      "trim",
   } do
      for _ = 1, 120 do
         local given = random.list(math.random(4), any)
         given[1] = random.chance(0.9) and random.pick(buffers) or given[1]
         local worked, message = pcall(function()
            algo[name](table.unpack(given))
         end)
         if not worked then
            luaunit.assertStrMatches(
               message,
               "tests/algo/calls_device_test.lua:%d+: algo%." .. name .. ".*"
            )
         end
      end
   end
end

return algorithms.share(suite, {
   pocl = { "errors_in_expressions_name_the_script_and_not_the_kernel" },
})
