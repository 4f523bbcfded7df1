-- The mathematical functions in expressions, which on PoCL are Kiln's own, against C's in double.
local algo = require "kiln.algo"
local algorithms = require "support.algorithms"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local random = require "support.random"

local suite = {}

local function tanh(x)
   if math.abs(x) > 0.5 then
      local small = math.exp(-2 * math.abs(x))
      return (x > 0 and 1 or -1) * (1 - small) / (1 + small)
   end
   local rest = 0 -- Lambert's continued fraction.
   for odd = 25, 3, -2 do
      rest = x * x / (odd + rest)
   end
   return x / (1 + rest)
end

-- Each with OpenCL's bound on its error, in units of the last place.
-- stylua: ignore
local FUNCTIONS = {
   { "sin(x)", 4, math.sin },
   { "cos(x)", 4, math.cos },
   { "tan(x)", 5, math.tan },
   { "exp(x)", 3, math.exp },
   { "exp2(x)", 3, function(x) return 2 ^ x end },
   { "log(x)", 3, function(x) return math.log(x) end },
   { "log2(x)", 3, function(x) return math.log(x, 2) end },
   { "log10(x)", 3, function(x) return math.log(x, 10) end },
   { "tanh(x)", 5, tanh },
   { "pow(x, y)", 16, function(x, y) return x ^ y end },
}
local SPECIAL = { 0.0, -0.0, 1, -1, 0 / 0, math.huge, -math.huge, 1e30, -1e30, 88, -90, -200, 709 }

local function draw(scalar)
   local kind = math.random(8)
   return algorithms.narrow(
      scalar,
      kind == 1 and random.pick(SPECIAL)
         or kind == 2 and math.random(-20000, 20000) * math.pi / 2
         or kind == 3 and math.random(-12, 12)
         or kind == 4 and 1 + (math.random() - 0.5) * 2 ^ -math.random(0, 20)
         or (math.random() - 0.3) * 2 ^ math.random(-20, kind == 5 and 40 or 7)
   )
end

-- All in one program, since a build takes PoCL a second.
local function evaluate(scalar, xs, ys)
   local code = "x"
   for i, entry in ipairs(FUNCTIONS) do
      code = ("which == %d ? %s : %s"):format(i, entry[1], code)
   end
   local named = { x = kiln.buffer(scalar, xs), y = kiln.buffer(scalar, ys) }
   return random.list(#FUNCTIONS, function(i)
      named.which = i
      return algo.map(scalar, code, named):read()
   end)
end

for scalar, bits in pairs { float = 24, double = 53 } do
   suite["test_errors_are_within_bounds_for_" .. scalar] = function()
      luaunit.skipIf(expect.driver ~= "pocl", "other drivers use their own")
      random.seed(tonumber(os.getenv "KILN_TEST_SEED") or 1)
      local xs, ys, count = {}, {}, tonumber(os.getenv "KILN_TEST_COUNT") or 10000
      for i = 1, count do
         xs[i], ys[i] = draw(scalar), draw(scalar)
      end
      local tiny = scalar == "float" and 2 ^ -126 or 2 ^ -1022
      for f, results in ipairs(evaluate(scalar, xs, ys)) do
         local code, bound, reference = table.unpack(FUNCTIONS[f])
         for i, got in ipairs(results) do
            local exact = reference(xs[i], ys[i])
            local unit = 2 ^ (math.log(math.max(math.abs(exact), tiny), 2) // 1 + 1 - bits)
            local is_right = got == algorithms.narrow(scalar, exact)
                  and (got ~= 0 or 1 / got == 1 / exact or exact ~= 0)
               or got ~= got and exact ~= exact
               or exact ~= 0 and math.abs(got - exact) <= bound * unit
            if not is_right then
               error(("%s of %a, %a is %a, not %a"):format(code, xs[i], ys[i], got, exact))
            end
         end
      end

      -- Scripts count on these being exact.
      xs, ys = {}, {}
      for i = 1, 200 do
         xs[i], ys[i] = (i - 1) // 5 - 20, i % 5
      end
      for i, got in ipairs(evaluate(scalar, xs, ys)[#FUNCTIONS]) do
         luaunit.assertEquals(got, xs[i] ^ ys[i])
      end
      local results = evaluate(scalar, { 0, 1, 8, 1000 }, { 0, 0, 0, 0 })
      luaunit.assertEquals(
         {
            results[2][1],
            results[4][1],
            results[5][3],
            results[6][2],
            results[7][3],
            results[8][4],
         },
         { 1, 1, 256, 0, 3, 3 }
      )
   end
end

function suite.test_reductions_and_vectors_take_them_too()
   local x = kiln.buffer("float", { 0, 1, -1, 4 })
   luaunit.assertAlmostEquals(algo.max("log(x)", { x = x }), math.log(4), 1e-6)
   local cosines = algo.map("float", "cos((float2)(x, 1)).x", { x = x })
   luaunit.assertAlmostEquals(cosines:get(3), math.cos(4), 1e-6)
end

return algorithms.share(suite, { rusticl = { "reductions_and_vectors_take_them_too" } })
