-- The algorithms' kernels under `kiln check`: no overrun, race or uninitialised read.
local Sandbox = require "support.sandbox"
local expect = require "support.expect"
local json = require "dkjson"
local luaunit = require "luaunit"

local suite = {}

-- Each length ends inside a second tile.
local SCRIPT = [[
local kiln, algo = require "kiln", require "kiln.algo"
local variant, tile = arg[1], tonumber(arg[2])
local Call = require "kiln.algo.call"
Call.forced = variant
local function numbers(type, ...)
   return algo.map(kiln.buffer(type, ...), "i * 7919 % 251")
end
local floats = numbers("float", tile + 37)
assert(algo.sum(floats) > 0 and algo.argmax(floats:slice(1)) and algo.min(floats) == 0)
assert(algo.dot(algo.convert(floats, "int"), numbers("int", #floats)) > 0)
assert(algo.sum(algo.histogram(floats, 7)) == #floats)
assert(#algo.compact(floats, "x > 100") > 0)
algo.scan(floats, { exclusive = true })
algo.sort(numbers("uint", #floats), numbers("uchar", #floats), { bits = 3 })
algo.sort(numbers("uint", variant == "cpu" and 20000 or 1100))
algo.matmul(numbers("float", 17, 5), numbers("float", 6, 17))
algo.matmul(numbers("double", 600, 3), numbers("double", 4, 600))
assert(algo.sum("x * x", { x = floats }) > 0 and algo.sum(algo.histogram(floats, 5000)) == #floats)
if variant == "gpu" then -- Once more where warps must agree with each other.
   local keys, values = numbers("ulong", 300), numbers("int", 300)
   Call.forced = "full gpu"
   algo.sort(keys, values, { bits = 8 })
   algo.matmul(floats:slice(0, 500):as("float", 20, 25), floats:slice(0, 520):as("float", 26, 20))
end
]]

for name, arguments in pairs { cpu = { "cpu", 1024 }, gpu = { "gpu", 512 } } do
   suite["test_the_kernels_for_" .. name .. "s"] = function()
      if name == "cpu" and expect.driver ~= "intel" and not os.getenv "KILN_TEST_THOROUGH" then
         return luaunit.skip "slow; KILN_TEST_THOROUGH=1 runs it"
      end
      local result = Sandbox.new({ ["all.lua"] = SCRIPT })
         :kiln { "check", "all.lua", "--json", "--", table.unpack(arguments) }
      luaunit.assertEquals(result.status, 0, result.stderr .. result.stdout)
      local report = json.decode(result.stdout)
      luaunit.assertEquals({ report.findings, report.notes, report.finished }, { {}, {}, true })
   end
end

function suite.test_whole_tiles_of_the_sort_with_nvidia_s_own_instructions()
   luaunit.skipIf(expect.driver ~= "nvidia", "only for NVIDIA")
   local script = [[
local kiln, algo = require "kiln", require "kiln.algo"
algo.sort(algo.random(kiln.buffer("ulong", 5000)), kiln.buffer("uint", 5000), { bits = 8 })]]
   local result = Sandbox.new({ ["sort.lua"] = script }):kiln { "check", "sort.lua" }
   luaunit.assertEquals(result.status, 0, result.stderr .. result.stdout)
end

return suite
