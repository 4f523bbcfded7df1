-- Map, convert, compact, sort and matmul against plain Lua.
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

function suite.test_map()
   each({ "float", "long", "int", "uint", "ulong", "double" }, function(scalar)
      for _, count in ipairs(lengths()) do
         local xs, ys =
            algorithms.small_numbers(scalar, count), algorithms.small_numbers("int", count)
         local x, check_around = place(scalar, xs)
         local target = random.pick { x, scalar }
         local result =
            algo.map(target, "a * x + y * y + i", { a = 3, x = x, y = place("int", ys) })
         same(
            result:read(),
            random.list(count, function(i)
               return 3 * xs[i] + ys[i] * ys[i] + i - 1
            end)
         )
         same(x:read(), target == x and result:read() or xs)
         check_around()
      end
   end)
end

function suite.test_map_takes_vectors_and_overlapping_slices()
   local points = kiln.buffer("float2", { { 1, 2 }, { 3, 4 } }, 1, 2)
   local moved = algo.map(
      "float2",
      "on ? p * 0.5 + shift : p * 1e1 * .5 * 2. * 1.5e-1 * 1.0f * 0x1.8p1",
      { p = points, shift = { 1, 2 }, on = true }
   )
   same(moved:read(), { { 1.5, 3 }, { 2.5, 4 } })
   same(moved.shape, { 1, 2 })

   local numbers = algo.iota(kiln.buffer("int", 2048))
   algo.map(numbers:slice(1024 - 512, 1024), "x", { x = numbers:slice(0, 1024) })
   same(
      numbers:read(512, 1024),
      random.list(1024, function(i)
         return i - 1
      end)
   )
end

function suite.test_iota()
   each({ "float", "ulong", "int", "uint", "long", "double" }, function(scalar)
      local buffer, check_around = place(scalar, algorithms.small_numbers(scalar, 1031))
      local step = is_float(scalar) and -0.25 or -3
      same(
         algo.iota(buffer, 7, step):read(),
         random.list(1031, function(i)
            return narrow(scalar, 7 + (i - 1) * step)
         end)
      )
      same(algo.iota(buffer):read(0, 3), { 0, 1, 2 })
      check_around()
   end)
end

local CONVERSIONS = {
   {
      "float",
      { -1.9, 2.9, 0 / 0, 1e20, -math.huge },
      "int",
      { -1, 2, 0, 0x7fffffff, -0x80000000 },
   },
   { "half", { 0.5, -2048 }, "float", { 0.5, -2048 } },
   { "long", { -5, 1 << 40, 9 }, "uint", { 0, 0xffffffff, 9 } },
   { "uint", { 0xffffffff, 3 }, "float", { 2 ^ 32, 3 } },
   { "ulong", { -1, 3 }, "long", { math.maxinteger, 3 } },
   { "float3", { { 1, 2, 3 }, { -4, 300, 6.5 } }, "uchar3", { { 1, 2, 3 }, { 0, 255, 6 } } },
   { "float", { 1 / 3, 65504 }, "half", { 0.333251953125, 65504 } },
   { "int", {}, "ulong", {} },
   { "int", { -0x7fffffff }, "double", { -0x7fffffff } },
}

function suite.test_convert()
   for i, case in ipairs(CONVERSIONS) do
      if
         (expect.driver == "oclgrind" or algorithms.is_thorough or i <= 2)
         and (case[3] ~= "double" or algorithms.has_double)
      then
         local source = place(case[1], case[2])
         same(algo.convert(source, case[3]):read(), case[4])
         local target, check_around = place(case[3], case[4])
         target:fill(0)
         same(algo.convert(source, { into = target }):read(), case[4])
         check_around()
      end
   end
end

function suite.test_compact()
   each({ "int", "float3", "long", "uchar", "double" }, function(name)
      local size = kiln.type(name).size
      for _, count in ipairs(lengths()) do
         local share, flags, kept = random.pick { 0, 0.02, 0.5, 0.5, 1 }, {}, {}
         local bytes = random.bytes(count * size)
         for i = 1, count do
            flags[i] = random.chance(share) and random.pick { 1, -1, 256 } or 0
            kept[#kept + 1] = flags[i] ~= 0 and bytes:sub((i - 1) * size + 1, i * size) or nil
         end
         local source, check_around = place(name, bytes)
         local result = algo.compact(
            source,
            place("int", flags),
            { into = random.chance(0.4) and source or nil }
         )
         luaunit.assertTrue(result:bytes() == table.concat(kept), count .. " elements")
         check_around()
      end
   end)
end

function suite.test_compact_by_a_test()
   local numbers = kiln.buffer("int", { 5, 512, -3, 8, 2, 7 })
   local kept = algo.compact(numbers, "(x > least && i != 3) * 0.5", { inputs = { least = 2 } })
   same(kept:read(), { 5, 512, 7 })
end

-- The indices from 0 of the keys in their stable order, with NaN last.
local function sorted_indices(scalar, keys, is_descending)
   local order = random.list(#keys, function(i)
      return i - 1
   end)
   table.sort(order, function(i, j)
      local a, b = keys[i + 1], keys[j + 1]
      if a == b or a ~= a and b ~= b then
         return i < j
      elseif a ~= a or b ~= b then
         return a == a
      end
      return less(scalar, a, b) ~= (is_descending or false)
   end)
   return order
end

local function rearranged(bytes, size, order)
   return table.concat(random.list(#order, function(i)
      return bytes:sub(order[i] * size + 1, (order[i] + 1) * size)
   end))
end

local SPECIAL_FLOATS = { 0 / 0, -(0 / 0), 0.0, -0.0, math.huge, -math.huge, 2 ^ -140, -2 ^ -140 }

local function check_sort(scalar, count, value_type, bits)
   local keys, options =
      algorithms.numbers(scalar, count), { descending = random.chance(0.4), bits = bits }
   for _ = 1, is_float(scalar) and count // 8 or 0 do
      keys[math.random(count)] = random.pick(SPECIAL_FLOATS)
   end
   local buffer, check_around = place(scalar, keys)
   local key_bytes = buffer:bytes()
   for i = 1, bits and count or 0 do
      keys[i] = keys[i] & ((1 << bits) - 1)
   end
   local order = sorted_indices(scalar, keys, options.descending)
   if value_type then
      local size = kiln.type(value_type).size
      local value_bytes = random.bytes(count * size)
      local values, check_around_values = place(value_type, value_bytes)
      algo.sort(buffer, values, options)
      luaunit.assertTrue(values:bytes() == rearranged(value_bytes, size, order), count .. " values")
      check_around_values()
   else
      luaunit.assertIs(algo.sort(buffer, options), buffer)
   end
   luaunit.assertTrue(
      buffer:bytes() == rearranged(key_bytes, buffer.type.size, order),
      count .. " keys"
   )
   check_around()
end

function suite.test_sort_keys()
   each({ "double", "int", "float", "long", "uint", "ulong" }, function(scalar)
      for _, count in ipairs(lengths()) do
         check_sort(scalar, math.min(count, 35000))
      end
   end)
end

-- Long enough for each method, and for several levels of merging. Equal floats must keep their bits.
function suite.test_sort_long_runs_of_keys_alone()
   local least = algorithms.is_thorough and { 9000, 300000, 1500000 } or { 9000, 150000 }
   luaunit.skipIf(expect.driver == "oclgrind" or expect.driver == "rusticl", "too slow here")
   random.seed(8)
   for _, scalar in ipairs { "float", "double" } do
      for _, length in ipairs(least) do
         local keys =
            algo.random(kiln.buffer(scalar, math.random(length, 2 * length)), { min = -1 })
         for _ = 1, 300 do
            keys:set(math.random(#keys) - 1, random.pick(SPECIAL_FLOATS))
         end
         local options, size = { descending = random.chance(0.5) }, keys.type.size
         local before, alone = keys:bytes(), algo.sort(keys:clone(), options)
         local order =
            select(2, algo.sort(keys, algo.iota(kiln.buffer("int", #keys)), options)):read()
         local sorted, sign = keys:read(), options.descending and -1 or 1
         for i = 2, #sorted do
            local a, b = sign * sorted[i - 1], sign * sorted[i]
            assert(a < b or (a == b or b ~= b) and (order[i - 1] < order[i] or a == a and b ~= b))
         end
         luaunit.assertTrue(keys:bytes() == rearranged(before, size, order), "with values")
         luaunit.assertTrue(alone:bytes() == keys:bytes(), "alone")
      end
   end
end

function suite.test_sort_pairs()
   each({ "uint int", "float long", "long float", "ulong float3", "int uchar" }, function(pair)
      local scalar, value_type = pair:match "(%w+) (%w+)"
      for _, count in ipairs(lengths()) do
         local bits = scalar:find "^u" and random.chance(0.6) and math.random(0, 27) or nil
         check_sort(scalar, math.min(count, 35000), value_type, bits)
      end
   end, true)
end

local function check_product(scalar, rows, inner, columns)
   local left, right =
      algorithms.small_numbers(scalar, rows * inner),
      algorithms.small_numbers(scalar, inner * columns)
   local a, b =
      place(scalar, left):as(scalar, inner, rows), place(scalar, right):as(scalar, columns, inner)
   local into, check_around = place(scalar, algorithms.small_numbers(scalar, rows * columns))
   local product = algo.matmul(a, b, { into = random.chance(0.5) and into or nil })
   same(product.shape, product == into and { rows * columns } or { columns, rows })
   same(
      product:read(),
      random.list(rows * columns, function(at)
         local row, column, sum = (at - 1) // columns, (at - 1) % columns, 0
         for k = 0, inner - 1 do
            sum = sum + left[row * inner + k + 1] * right[k * columns + column + 1]
         end
         return sum
      end)
   )
   check_around()
end

function suite.test_matmul()
   each({ "float", "int", "double", "long", "uint", "ulong" }, function(scalar)
      local shapes = { { 0, 3, 2 }, { 2, 0, 3 }, { 7, 19, 18 } }
      if expect.driver ~= "oclgrind" then
         table.move({ { 1, 1, 1 }, { 67, 41, 71 }, { 3, 1031, 5 }, { 131, 9, 1 } }, 1, 4, 4, shapes)
      end
      for _, shape in ipairs(shapes) do
         check_product(scalar, table.unpack(shape))
      end
   end)
end

-- Thin results, and long inner sides, which are cut into slices.
function suite.test_matmul_of_uneven_shapes()
   each({ "float", "double", "long" }, function(scalar)
      local long = expect.driver == "oclgrind" and 530 or 5003
      for _ = 1, expect.driver == "oclgrind" and 1 or 3 do
         local few, some = math.random(2, 4), math.random(5, 24)
         check_product(scalar, few, math.random(long, 2 * long), math.random(2, 9))
         check_product(scalar, few, math.random(long, 2 * long), 1)
         if expect.driver ~= "oclgrind" then
            check_product(scalar, math.random(200, 999), math.random(40), few)
            check_product(scalar, some, math.random(17, 300), math.random(130, 400))
            check_product(scalar, math.random(25, 40), math.random(600, 700) | 1, 33)
         end
      end
      if algorithms.is_thorough or expect.driver == "oclgrind" then
         check_product(scalar, 1, long, math.random(2, 20))
         check_product(scalar, 25, 259, 26)
      end
   end, true)
end

function suite.test_matmul_of_whole_quads_in_large_tiles()
   each({ "float" }, function()
      check_product("float", 133, 12, expect.driver == "oclgrind" and 28 or 260)
   end, true)
end

function suite.test_matmul_takes_flat_vectors_and_its_own_operand_as_target()
   local matrix, vector =
      kiln.buffer("float", { 1, 2, 3, 4 }, 2, 2), kiln.buffer("float", { 1, 10 })
   same(algo.matmul(matrix, vector):read(), { 21, 43 })
   same(algo.matmul(vector, matrix):read(), { 31, 42 })
   same(algo.matmul(matrix, matrix, { into = matrix }):read(), { 7, 10, 15, 22 })
end

return algorithms.share(suite, {
   pocl = {
      "map_takes_vectors_and_overlapping_slices",
      "iota",
      "convert",
      "compact",
      "compact_by_a_test",
   },
   rusticl = {
      "matmul",
      "matmul_of_uneven_shapes",
      "matmul_of_whole_quads_in_large_tiles",
      "matmul_takes_flat_vectors_and_its_own_operand_as_target",
   },
})
