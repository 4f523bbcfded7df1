-- The algorithms at full size, where Lua would be too slow a reference: plain kernels check every
-- element. A GPU, or any device with KILN_TEST_THOROUGH, goes past 2^31 bytes. rusticl gets enough to
-- pass its limit on loops and to need three levels of tiles.
local algo = require "kiln.algo"
local algorithms = require "support.algorithms"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local suite = {}

if expect.driver == "oclgrind" or expect.driver == "pocl" and not algorithms.is_thorough then
   return {
      test_large = function()
         luaunit.skip "too slow"
      end,
   }
end

local device = kiln.device()
local is_huge = algorithms.is_thorough and device.max_mem_alloc_size >= 5 << 30
local COUNT = is_huge and (1 << 29) + 12347 or 1050011
local HASH = "((uint)i * 2654435761u ^ (uint)(i >> 9) * 40503u) & 0xfff00fffu"

local program = kiln.compile(
   [[
uint hash(long i) { return HASH; }
kernel void check(global const uint *x, global const uint *y, long count, int what,
                  global uint *faults) {
    long i = get_global_id(0);
    if (i >= count)
        return;
    bool is_right =
        what == 0   ? x[i] - (i ? x[i - 1] : 0) == hash(i)
        : what == 1 ? x[i] == hash(y[i]) && y[i] < count &&
                          (!i || x[i - 1] < x[i] || (x[i - 1] == x[i] && y[i - 1] < y[i]))
        : what == 2 ? x[i] == y[i]
                    : x[i] == i / 2 * 3 + i % 2 + 1;
    if (!is_right)
        atomic_inc(faults);
}]],
   { defines = { HASH = HASH } }
)
local SCANNED, SORTED, EQUAL, NO_THIRDS = 0, 1, 2, 3

local function check(what, x, y)
   local faults = kiln.buffer("uint", 1)
   program.check({ #x, group = 32, pad = true }, x, y or x, #x, what, faults)
   luaunit.assertEquals(faults:get(0), 0)
end

local function hashes()
   return algo.map(kiln.buffer("uint", COUNT), HASH)
end

function suite.test_scan()
   local numbers <close> = hashes()
   local sum = algo.sum(numbers)
   check(SCANNED, algo.scan(numbers))
   luaunit.assertEquals(numbers:get(COUNT - 1), sum & 0xffffffff)
end

function suite.test_sort()
   local keys <close>, indices = hashes(), algo.iota(kiln.buffer("uint", COUNT))
   check(SORTED, algo.sort(keys, indices))
   indices:release()
   local alone <close> = hashes()
   check(EQUAL, algo.sort(alone), keys)
end

function suite.test_reductions_and_compaction()
   local numbers <close> = algo.iota(kiln.buffer("uint", COUNT))
   luaunit.assertEquals(algo.sum(numbers), COUNT * (COUNT - 1) // 2)
   luaunit.assertEquals(algo.sum(numbers:slice(1, COUNT - 2)), (COUNT - 1) * (COUNT - 2) // 2)
   luaunit.assertEquals({ algo.argmax(numbers) }, { COUNT - 1, COUNT - 1 })
   local width = COUNT // 4
   local counts = algo.histogram(numbers, 4, { min = 0, max = 4 * width })
   luaunit.assertEquals(counts:read(), { width, width, width, width + 1 })
   local kept <close> = algo.compact(numbers, "x % 3")
   luaunit.assertEquals(#kept, COUNT - (COUNT + 2) // 3)
   check(NO_THIRDS, kept)
end

function suite.test_float_sum()
   local tenths <close> = kiln.buffer("float", COUNT)
   tenths:fill(0.1)
   local exact = COUNT * tenths:get(0)
   luaunit.assertAlmostEquals(algo.sum(tenths), exact, exact * 1e-8)
end

function suite.test_more_elements_than_32_bits_count()
   if not is_huge then
      return luaunit.skip "needs a GPU, or KILN_TEST_THOROUGH"
   end
   local count = (1 << 32) + 1001
   local bytes <close> =
      algo.map(kiln.buffer("uchar", count), "i == at ? 7 : 1", { at = count - 5 })
   luaunit.assertEquals(algo.sum(bytes), count + 6)
   luaunit.assertEquals({ algo.argmax(bytes) }, { count - 5, 7 })
   luaunit.assertEquals(algo.compact(bytes, "x > 1"):read(), { 7 })
   luaunit.assertEquals(algo.scan(bytes):get(count - 1), (count + 6) % 256)
end

function suite.test_matmul()
   for _, side in ipairs(device.type == "gpu" and { 2052, 2051, 1500, 1499 } or { 7 }) do
      local scalar = side < 2000 and device.type == "gpu" and "double" or "float"
      local inner = device.type == "gpu" and side or 70001
      local a = algo.map(kiln.buffer(scalar, inner, side), "i * i % 11 - 5 + i % 3")
      local b = algo.map(kiln.buffer(scalar, side, inner), "i * i % 7 - 3 + i % 2")
      local product = algo.matmul(a, b)
      -- Freivalds' check, which is exact for these small whole numbers.
      local function times(matrix, vector)
         local result = {}
         for row = 1, matrix.height do
            local numbers, sum = matrix:read((row - 1) * matrix.width, matrix.width), 0
            for column, number in ipairs(numbers) do
               sum = sum + number * vector[column]
            end
            result[row] = sum
         end
         return result
      end
      local probe = {}
      for i = 1, side do
         probe[i] = i * i % 1009 + 1
      end
      luaunit.assertEquals(times(product, probe), times(a, times(b, probe)))
   end
end

return algorithms.share(suite, {
   rusticl = { "matmul" },
})
