-- The mathematical functions in expressions, which on PoCL are Kiln's own, against NumPy's in
-- extended precision.
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local algorithms = require "support.algorithms"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local random = require "support.random"

local suite = {}

-- Each with OpenCL's bound on its error, in units of the last place, and NumPy's name for it.
local FUNCTIONS = {
   { "sin(x)", 4 },
   { "cos(x)", 4 },
   { "tan(x)", 5 },
   { "asin(x)", 4, "arcsin(x)" },
   { "acos(x)", 4, "arccos(x)" },
   { "atan(x)", 5, "arctan(x)" },
   { "atan2(x, y)", 6, "arctan2(x, y)" },
   { "sinh(x)", 4 },
   { "cosh(x)", 4 },
   { "tanh(x)", 5 },
   { "exp(x)", 3 },
   { "exp2(x)", 3 },
   { "expm1(x)", 3 },
   { "log(x)", 3 },
   { "log2(x)", 3 },
   { "log10(x)", 3 },
   { "log1p(x)", 2 },
   { "hypot(x, y)", 4 },
   { "pow(x, y)", 16, "power(x, y)" },
}

-- Prints each function's worst error and where it is. A wrong NaN, infinity or sign counts as inf.
local REFERENCE = [[
import sys
from numpy import *
seterr(all="ignore")
x, y = (load(name + ".npy").astype(longdouble) for name in "xy")
for i, code in enumerate(sys.argv[1:]):
    got, exact = load(f"{i + 1}.npy"), eval(code)
    rounded = exact.astype(got.dtype)
    errors = nan_to_num(abs(got - exact) / spacing(abs(rounded)), nan=inf, posinf=inf)
    errors[(got == rounded) | (isnan(got) & isnan(exact))] = 0
    errors[(signbit(got) != signbit(exact)) & ~isnan(exact)] = inf
    at = errors.argmax()
    print(minimum(errors[at], 1e9), code, "of", x[at], y[at], "is", got[at], "not", exact[at])]]

local SPECIAL = { 0.0, -0.0, 1, -1, 0 / 0, math.huge, -math.huge, 1e30, -1e30, 88, -90, -200, 709 }

local function draw(scalar)
   local kind = math.random(8)
   return algorithms.narrow(
      scalar,
      kind == 1 and random.pick(SPECIAL)
         or kind == 2 and math.random(-20000, 20000) * math.pi / 2
         or kind == 3 and math.random(-12, 12)
         or kind == 6 and 2 * math.random() - 1
         or kind == 4 and 1 + (math.random() - 0.5) * 2 ^ -math.random(0, 20)
         or (math.random() - 0.3) * 2 ^ math.random(-20, kind == 5 and 40 or 7)
   )
end

-- All in one program, since a build takes PoCL a second.
local function evaluator(scalar)
   local code, numbers = "x", {}
   for i, entry in ipairs(FUNCTIONS) do
      code, numbers[entry[1]] = ("which == %d ? %s : %s"):format(i, entry[1], code), i
   end
   return function(call, xs, ys)
      local x, y = kiln.buffer(scalar, xs), kiln.buffer(scalar, ys or xs)
      return algo.map(scalar, code, { x = x, y = y, which = numbers[call] })
   end
end

for _, scalar in ipairs { "float", "double" } do
   suite["test_errors_are_within_bounds_for_" .. scalar] = function()
      luaunit.skipIf(expect.driver ~= "pocl", "other drivers use their own")
      random.seed(tonumber(os.getenv "KILN_TEST_SEED") or 1)
      local xs, ys, evaluate = {}, {}, evaluator(scalar)
      for i = 1, tonumber(os.getenv "KILN_TEST_COUNT") or 10000 do
         xs[i], ys[i] = draw(scalar), draw(scalar)
      end
      local sandbox, command = Sandbox.new(), { "/usr/bin/python3", "-c", REFERENCE }
      kiln.buffer(scalar, xs):save(sandbox:path "x.npy")
      kiln.buffer(scalar, ys):save(sandbox:path "y.npy")
      for i, entry in ipairs(FUNCTIONS) do
         evaluate(entry[1], xs, ys):save(sandbox:path(i .. ".npy"))
         command[#command + 1] = entry[3] or entry[1]
      end
      local result = sandbox:run(command)
      luaunit.assertEquals(result.status, 0, result.stderr)
      local lines = result.stdout:gmatch "[^\n]+"
      for _, entry in ipairs(FUNCTIONS) do
         local line = lines()
         luaunit.assertTrue(tonumber(line:match "%S+") <= entry[2], line)
      end

      -- Scripts count on these being exact.
      xs, ys = {}, {}
      for i = 1, 200 do
         xs[i], ys[i] = (i - 1) // 5 - 20, i % 5
      end
      for i, got in ipairs(evaluate("pow(x, y)", xs, ys):read()) do
         luaunit.assertEquals(got, xs[i] ^ ys[i])
      end
      for call, pair in pairs {
         ["cos(x)"] = { 0, 1 },
         ["exp(x)"] = { 0, 1 },
         ["exp2(x)"] = { 8, 256 },
         ["log(x)"] = { 1, 0 },
         ["log2(x)"] = { 8, 3 },
         ["log10(x)"] = { 1000, 3 },
      } do
         luaunit.assertEquals(evaluate(call, { pair[1] }):get(0), pair[2], call)
      end
   end
end

function suite.test_reductions_and_vectors_take_them_too()
   local x = kiln.buffer("float", { 0, 1, -1, 4 })
   luaunit.assertAlmostEquals(algo.max("log(x)", { x = x }), math.log(4), 1e-6)
   local cosines = algo.map("float", "cos((float2)(x, 1)).x", { x = x })
   luaunit.assertAlmostEquals(cosines:get(3), math.cos(4), 1e-6)
end

return algorithms.share(suite, { rusticl = { "reductions_and_vectors_take_them_too" } })
