-- Reductions, scans and histograms against plain Lua.
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local algorithms = require "support.algorithms"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local random = require "support.random"

local each, lengths, place, same =
   algorithms.each, algorithms.lengths, algorithms.place, algorithms.same
local is_float, narrow, less = algorithms.is_float, algorithms.narrow, algorithms.less

local suite = {}

local function summable(scalar, count)
   return (is_float(scalar) and algorithms.small_numbers or algorithms.numbers)(scalar, count)
end

function suite.test_sum()
   each({ "uint", "int", "float", "long", "ulong", "double", "uchar", "short" }, function(scalar)
      for _, count in ipairs(lengths()) do
         local values, sum = summable(scalar, count), 0
         for _, value in ipairs(values) do
            sum = sum + value
         end
         local result = algo.sum((place(scalar, values)))
         luaunit.assertEquals(result, sum)
         luaunit.assertEquals(math.type(result), is_float(scalar) and "float" or "integer")
      end
   end, true)
end

function suite.test_float_sums_are_accurate_and_repeat()
   each({ "float" }, function()
      -- Large numbers that cancel leave nothing of the small ones in a plain float sum.
      local count, values, exact = expect.driver == "oclgrind" and 500 or 20000, {}, 0
      for i = 1, count do
         local large, small = narrow("float", math.random() * 1e6), narrow("float", math.random())
         values[i], values[count + i], values[3 * count + 1 - i] = large, small, -large
         exact = exact + small
      end
      local buffer = kiln.buffer("float", values)
      local sum = algo.sum(buffer)
      luaunit.assertAlmostEquals(sum, exact, exact * 1e-6)
      luaunit.assertEquals(algo.sum((place("float", values))), sum)
      luaunit.assertEquals(algo.sum(kiln.buffer("float", { 1, math.huge, 2 })), math.huge)
      luaunit.assertIsNaN(algo.sum(kiln.buffer("float", { -math.huge, math.huge })))
      luaunit.assertIsNaN(algo.sum(kiln.buffer("float", { 1, 0 / 0 })))
   end)
end

function suite.test_dot()
   each({ "float", "int", "uint", "long", "ulong", "double" }, function(scalar)
      for _, count in ipairs(lengths()) do
         local x, y, sum = summable(scalar, count), summable(scalar, count), 0
         for i = 1, count do
            sum = sum + x[i] * y[i]
         end
         luaunit.assertEquals(algo.dot(place(scalar, x), (place(scalar, y))), sum)
      end
   end)
end

-- The first of the least or the greatest, ignoring NaN.
local function find_extreme(scalar, values, is_greatest)
   local at, best
   for i, value in ipairs(values) do
      local a, b = value, best
      if is_greatest then
         a, b = b, a
      end
      if value == value and (not best or less(scalar, a, b)) then
         at, best = i - 1, value
      end
   end
   return at, best
end

local function check_extremes(scalar, check)
   for _, count in ipairs(lengths()) do
      local values = algorithms.numbers(scalar, count)
      for _ = 1, is_float(scalar) and count // 3 or 0 do
         values[math.random(count)] = 0 / 0
      end
      check(place(scalar, values), values)
   end
end

local EXTREMES = {
   min = { "float", "ulong", "int", "uint", "long", "double", "char" },
   max = { "long", "double", "uint", "float", "int", "ulong", "ushort" },
}
for name, scalars in pairs(EXTREMES) do
   suite["test_arg" .. name] = function()
      each(scalars, function(scalar)
         check_extremes(scalar, function(buffer, values)
            local expected = { find_extreme(scalar, values, name == "max") }
            luaunit.assertEquals({ algo["arg" .. name](buffer) }, expected)
         end)
         local loser =
            select(2, find_extreme(scalar, algorithms.numbers(scalar, 999), name == "min"))
         luaunit.assertEquals(
            { algo["arg" .. name](kiln.buffer(scalar, { loser, loser })) },
            { 0, loser }
         )
         if is_float(scalar) then
            luaunit.assertNil(algo["arg" .. name](kiln.buffer(scalar, { 0 / 0, 0 / 0 })))
         end
      end)
   end
end

function suite.test_min_and_max()
   each({ "float", "int", "uint", "long", "ulong", "double" }, function(scalar)
      check_extremes(scalar, function(buffer, values)
         luaunit.assertEquals(algo.min(buffer), select(2, find_extreme(scalar, values)) or nil)
         luaunit.assertEquals(
            algo.max(buffer),
            select(2, find_extreme(scalar, values, true)) or nil
         )
      end)
      if is_float(scalar) then
         luaunit.assertIsNaN(algo.min(kiln.buffer(scalar, { 0 / 0 })))
      end
   end)
end

function suite.test_vectors_reduce_lane_by_lane()
   each({ "float3", "float2", "float4" }, function(name)
      local lanes, sums, dot = kiln.type(name).lanes, {}, 0
      local values = random.list(101, function()
         return algorithms.small_numbers("float", lanes)
      end)
      for _, value in ipairs(values) do
         for lane, number in ipairs(value) do
            sums[lane], dot = (sums[lane] or 0) + number, dot + number * number
         end
      end
      local buffer = place(name, values)
      same(algo.sum(buffer), sums)
      if name == "float3" and expect.driver ~= "pocl" then
         luaunit.assertEquals(algo.dot(buffer, buffer), dot)
         same(algo.min(buffer:slice(7, 1)), values[8])
         same(algo.sum(buffer:slice(0, 0)), { 0, 0, 0 })
      end
   end)
end

function suite.test_expressions_are_reduced_in_their_own_type()
   each({ "float", "int", "double", "uchar" }, function(scalar)
      for _, count in ipairs(lengths()) do
         local xs, ys =
            algorithms.small_numbers(scalar, count), algorithms.small_numbers("int", count)
         local named = { x = place(scalar, xs), y = place("int", ys), WIDTH = 3 }
         local sum, least, last = 0, nil, 0
         for i, x in ipairs(xs) do
            local value = x * ys[i] - 3
            sum, least, last =
               sum + value, math.min(least or value, value), value ~= 0 and value or last
         end
         local code = "x * y - WIDTH"
         local result = algo.sum(code, named)
         luaunit.assertEquals(result, sum)
         luaunit.assertEquals(math.type(result), is_float(scalar) and "float" or "integer")
         luaunit.assertEquals(algo.reduce(code, named, "b != 0 ? b : a", 0), last)
         if not algorithms.is_sparing then
            luaunit.assertEquals(algo.min(code, named), least)
         end
      end
   end)
end

function suite.test_the_first_extreme_of_an_expression_is_found()
   each({ "float", "int" }, function(scalar)
      for _, count in ipairs(lengths()) do
         local xs, index, least = algorithms.small_numbers(scalar, count), nil, nil
         for i, x in ipairs(xs) do
            local value = (x - 2) * (x - 2) + (i <= count // 2 and 1 or 0)
            if not least or value < least then
               index, least = i - 1, value
            end
         end
         local named = { x = place(scalar, xs), middle = count // 2 }
         local found = { algo.argmin("(x - 2) * (x - 2) + (i < middle)", named) }
         luaunit.assertEquals(found, { index, least })
      end
   end)
   expect.error(function()
      algo.argmax("(float2)(x, x)", { x = kiln.buffer("float", 1) })
   end, "must give a number, but gives float2")
end

function suite.test_expressions_give_counts_vectors_and_errors()
   local x = kiln.buffer("float", { 3, -1, 4, 1, -5 })
   each({ "float" }, function()
      luaunit.assertEquals(algo.sum("x > 0", { x = x }), 3)
      same(algo.max("(float3)(x, -x, i)", { x = x }), { 4, 5, 4 })
   end)
   local header = Sandbox.new():write(
      "pair.h",
      "typedef struct { float a, b; } Pair;\n" .. "Pair pair(float a) { return (Pair){a, 2 * a}; }"
   )
   luaunit.assertEquals(algo.sum("pair(x).b", { x = x }, { header = header }), 4)
   expect.error(function()
      algo.sum("pair(x)", { x = x }, { header = header })
   end, "must give a number or a vector")
   expect.error(function()
      algo.sum("x * z", { x = x })
   end, "algo.sum: in the expression \"x * z\": use of undeclared identifier 'z'")
   expect.error(function()
      algo.reduce("x", { x = x }, "a + c", 0)
   end, "in the operator")
end

local function scan_reference(values, combine, identity, is_exclusive)
   local results, running = {}, identity
   for i, value in ipairs(values) do
      local before = running
      running = combine(running, value)
      results[i] = is_exclusive and before or running
   end
   return results, running
end

function suite.test_scan()
   each({ "int", "uint", "float", "long", "ulong", "double", "uchar" }, function(scalar)
      for _, count in ipairs(lengths()) do
         local values, is_exclusive = summable(scalar, count), random.chance(0.5)
         local buffer, check_around = place(scalar, values)
         local into = random.chance(0.3) and place(scalar, values) or nil
         local result = algo.scan(buffer, { exclusive = is_exclusive, into = into })
         luaunit.assertIs(result, into or buffer)
         local expected = scan_reference(values, function(a, b)
            return narrow(scalar, a + b)
         end, 0, is_exclusive)
         same(result:read(), expected)
         same(buffer:read(), into and values or expected)
         check_around()
      end
   end, true)
end

function suite.test_float_scans_keep_small_numbers_and_repeat()
   if expect.driver == "oclgrind" then
      return luaunit.skip "too slow on a simulator"
   end
   each({ "float" }, function()
      -- A running float total of these would end 1% too high. Three levels of tiles are needed.
      local count, tenth = 1100000, narrow("float", 0.1)
      local tenths = kiln.buffer("float", count)
      tenths:fill(tenth)
      local first = algo.scan(tenths:clone())
      for i = 0, count - 1, 9973 do
         luaunit.assertAlmostEquals(first:get(i), (i + 1) * tenth, (i + 1) * tenth * 2e-5)
      end
      luaunit.assertTrue(algo.scan(tenths):bytes() == first:bytes())
   end)
end

-- Composing x -> m * x + c is associative, but depends on the order.
local function compose(a, b)
   return { (a[1] * b[1]) & 0xffffffff, (a[2] * b[1] + b[2]) & 0xffffffff }
end

function suite.test_operators_keep_the_order()
   local operator = "(uint2)(a.x * b.x, // slope\n a.y * b.x + b.y)"
   each({ "uint2" }, function()
      for _, count in ipairs(lengths()) do
         local values = random.list(count, function()
            return { math.random(0, 0xffffffff) | 1, math.random(0, 0xffffffff) }
         end)
         local buffer, is_exclusive = place("uint2", values), random.chance(0.5)
         local expected, total = scan_reference(values, compose, { 1, 0 }, is_exclusive)
         same(algo.reduce(buffer, operator, { 1, 0 }), total)
         algo.scan(buffer, { operator = operator, identity = { 1, 0 }, exclusive = is_exclusive })
         same(buffer:read(), expected)
      end
   end)
end

function suite.test_operators_on_structs_come_from_a_header()
   if expect.driver == "pocl" then
      return luaunit.skip "builds are slow, and the other drivers cover this"
   end
   local header = Sandbox.new():write(
      "a run.h",
      [[typedef struct { int length, sum, last; } Run;
      Run join(Run a, Run b) { return (Run){a.length + b.length, a.sum + b.sum, b.length ? b.last : a.last}; }]]
   )
   local Run = kiln.type(kiln.program(header), "Run")
   each({ "Run" }, function()
      local runs = random.list(1400, function(i)
         return { length = 1, sum = i, last = -i }
      end)
      local total = algo.reduce(
         kiln.buffer(Run, runs),
         "join(a, b)",
         { length = 0, sum = 0, last = 0 },
         { header = header }
      )
      luaunit.assertEquals(total, { length = 1400, sum = 700 * 1401, last = -1400 })
   end)
end

local function tally(values, bins, find_bin)
   local counts = random.list(bins, function()
      return 0
   end)
   for _, value in ipairs(values) do
      local bin = find_bin(value)
      if bin then
         counts[bin + 1] = counts[bin + 1] + 1
      end
   end
   return counts
end

function suite.test_histogram_over_a_range()
   each({ "float", "int", "long", "uint", "double", "ulong" }, function(scalar)
      for _, count in ipairs(lengths()) do
         local least, width, bins =
            math.random(10, 50), random.pick { 1, 7, 49, 100 }, math.random(120)
         local shift = scalar:find "^u" and 0 or -40
         least = least + shift
         local values = random.list(count, function()
            return math.random(least - 5, least + width + 5)
         end)
         local counts =
            algo.histogram(place(scalar, values), bins, { min = least, max = least + width })
         same(
            counts:read(),
            tally(values, bins, function(value)
               return value >= least
                  and value <= least + width
                  and math.min((value - least) * bins // width, bins - 1)
            end)
         )
      end
      if scalar == "long" or scalar == "ulong" then
         local values, sign = algorithms.numbers(scalar, 500), scalar == "long" and 1 << 63 or 0
         local counts =
            algo.histogram(kiln.buffer(scalar, values), 256, { min = sign, max = ~sign })
         same(
            counts:read(),
            tally(values, 256, function(value)
               return (value ~ sign) >> 56
            end)
         )
      end
   end)
end

function suite.test_histogram_by_value()
   each({ "int", "uchar", "int", "ulong" }, function(scalar)
      local bins = scalar == "int" and 5000 or 300 -- Too many for local memory, and not.
      local values = random.list(algorithms.is_thorough and 70001 or 1031, function()
         return narrow(scalar, random.chance(0.3) and 77 or math.random(-20, bins + 20))
      end)
      local into, check_around = place("uint", algorithms.numbers("uint", bins))
      luaunit.assertIs(algo.histogram(place(scalar, values), bins, { into = into }), into)
      same(
         into:read(),
         tally(values, bins, function(value)
            return value >= 0 and value < bins and value
         end)
      )
      check_around()
   end)
end

function suite.test_histogram_by_value_that_counts_nothing_says_why()
   local years = kiln.buffer("int", { 2020, -1, 1990 })
   expect.error(function()
      algo.histogram(years, 2)
   end, "none is from 0 to 1", "min = -1 and max = 2020")
   same(algo.histogram(years, 2, { min = -1, max = 2020 }):read(), { 1, 2 })
   same(algo.histogram(kiln.buffer("int", { 9, 1 }), 2):read(), { 0, 1 })
end

function suite.test_histogram_finds_the_range_of_floats()
   each({ "float" }, function()
      local function count(values, options)
         return algo.histogram(kiln.buffer("float", values), 3, options):read()
      end
      same(count { 1, 0 / 0, 2, 4, 3.5 }, { 1, 1, 2 })
      same(count { -3e38, 0, 3e38 }, { 1, 1, 1 })
      same(count { 1e-30, 2.5e-30, 4e-30 }, { 1, 1, 1 })
      same(count { 5, 5 }, { 2, 0, 0 })
      same(count({ 5, 6 }, { min = 7 }), { 0, 0, 0 })
      same(count({ -math.huge, 0.5, math.huge }, { min = 0, max = 1 }), { 0, 1, 0 })
   end)
end

return algorithms.share(suite, {
   pocl = {
      "dot",
      "expressions_give_counts_vectors_and_errors",
      "argmin",
      "argmax",
      "min_and_max",
      "vectors_reduce_lane_by_lane",
      "histogram_by_value",
      "histogram_finds_the_range_of_floats",
   },
   rusticl = { "argmin", "expressions_give_counts_vectors_and_errors" },
})
