local Call = require "kiln.algo.call"
local Sandbox = require "support.sandbox"
local algo = require "kiln.algo"
local expect = require "support.expect"
local json = require "dkjson"
local kiln = require "kiln"
local luaunit = require "luaunit"
local memories = require "kiln.cl.memory"
local numeric = require "support.numeric"
local random = require "support.random"
local stream = require "kiln.cl.stream"

local suite = {}

local SEED = math.tointeger(os.getenv "KILN_TEST_SEED" or 2)
local TOLERANCES = { float = 4e-6, double = 1e-14 }

-- Prints each case's greatest error, over the root mean square of NumPy's result in doubles.
local REFERENCE = [[
import json, sys, numpy as np
types = {"float": "f4", "double": "f8", "float2": "c8", "double2": "c16"}
def load(name, type, shape):
    return np.fromfile(name, types[type]).reshape(shape[::-1])
for i, case in enumerate(json.load(sys.stdin), 1):
    given, got = (load(f"{i}.{side}", **case[side]) for side in ("input", "output"))
    axes = [-1] if case["rows"] else range(given.ndim)
    sizes = [(got if case["name"] == "irfft" else given).shape[axis] for axis in axes]
    wanted = getattr(np.fft, case["name"] + "n")(given.astype(np.result_type(given, "f8")), sizes, axes)
    assert got.shape == wanted.shape, case
    print(abs(got - wanted).max() / np.sqrt(np.mean(abs(wanted) ** 2)))
]]

-- A case is the function's name and the sizes, which for irfft are those of its result.
local function check(scalar, cases)
   local box, records = Sandbox.new(), {}
   for i, case in ipairs(cases) do
      local name, shape, options = case[1], { table.unpack(case, 2) }, { rows = case.rows }
      if name == "irfft" then
         options.width, shape[1] = shape[1], shape[1] // 2 + 1
      end
      local is_real = name == "rfft" or case.real
      local input = kiln.buffer(is_real and scalar or scalar .. "2", table.unpack(shape))
      algo.random(input, { seed = SEED, stream = i, min = -1, max = 1 })
      local before, works_in_place = input:bytes(), not is_real and name ~= "irfft"
      options.into = works_in_place and random.chance(0.5) and input:clone() or nil
      local output = algo[name](input, options)
      luaunit.assertEquals(output == input, works_in_place and not options.into)
      luaunit.assertTrue(output == input or input:bytes() == before, "the input changed")
      box:write(i .. ".input", before)
      box:write(i .. ".output", output:bytes())
      records[i] = { name = name, rows = case.rows or false }
      records[i].input = { type = input.type.name, shape = input.shape }
      records[i].output = { type = output.type.name, shape = output.shape }
   end
   local python = expect.driver == "nvidia" and "python3" or "/usr/bin/python3"
   local result = box:run({ python, "-c", REFERENCE }, json.encode(records))
   luaunit.assertEquals(result.status, 0, result.stderr)
   local errors = result.stdout:gmatch "%S+"
   for _, case in ipairs(cases) do
      local found = errors()
      local label = ("%s %s has an error of %s"):format(scalar, table.concat(case, " "), found)
      luaunit.assertTrue((tonumber(found) or math.huge) <= TOLERANCES[scalar], label)
   end
end

local function random_cases(count, most_points)
   return random.list(count, function()
      local case, axes = { random.pick { "fft", "ifft", "rfft", "irfft" } }, math.random(3)
      local left = most_points ^ (0.3 + 0.7 * math.random())
      for axis = 1, axes do
         local size = math.max(1, math.floor(left ^ (axis < axes and math.random() or 1)))
         if random.chance(0.5) then -- Few numbers have only small factors.
            local smooth = 1
            while 2 * smooth <= size do
               smooth = smooth * random.pick { 2, 2, 2, 2, 3, 3, 5, 7 }
            end
            size = smooth
         end
         case[axis + 1], left = size, left / size
      end
      case.rows, case.real = random.chance(0.3), case[1] ~= "irfft" and random.chance(0.15)
      return case
   end)
end

function suite.test_a_wave_lands_in_its_own_bin()
   local wave = random.list(8, function(i)
      return { math.cos(2 * math.pi * 3 * (i - 1) / 8), math.sin(2 * math.pi * 3 * (i - 1) / 8) }
   end)
   local expected = random.list(16, function(i)
      return i == 7 and 8 or 0
   end)
   numeric.close(algo.fft(kiln.buffer("float2", wave)):read(), expected, 1e-5, "wave")
end

-- On a CPU one build serves all sizes, but a GPU's kernels are built for each.
function suite.test_any_size_and_shape_matches_numpy()
   numeric.on_both_paths(function(is_own)
      random.seed(SEED)
      local is_gpu = (kiln.device().type ~= "cpu") == is_own
      local count = is_gpu and 8 or expect.driver == "rusticl" and 20 or numeric.size(8, 100, 30)
      count = math.tointeger(os.getenv "KILN_TEST_COUNT") or count
      local most_points = numeric.size(300, is_gpu and 5000 or 1e5, 1e6)
      local rough = numeric.size(1, 131, 131) -- Too great for a step.
      local prime = numeric.size(131, 4099, 4099) -- Too long to convolve in one pass.
      check("float", {
         { "fft", 1 },
         { "ifft", 62, 3, rows = true },
         { "fft", 2, 4 * 37 },
         { "ifft", 3 * rough, 2 * rough },
         { "rfft", 37, 2 },
         { "irfft", prime },
         table.unpack(random_cases(count, most_points)),
      })
      if numeric.TRIES_DOUBLE then
         check("double", { { "fft", prime }, table.unpack(random_cases(count // 3, most_points)) })
      end
   end)
end

-- A shifted impulse has a known spectrum, and noise must come back.
function suite.test_long_transforms()
   local count = 1 << numeric.size(11, 19, 24)
   local shift, points = count // 3, kiln.buffer("float2", count)
   points:set(shift, { 1, 0 })
   algo.fft(points)
   random.seed(3)
   for _ = 1, 200 do
      local k = math.random(0, count - 1)
      local angle = -2 * math.pi * (k * shift % count) / count
      numeric.close(points:get(k), { math.cos(angle), math.sin(angle) }, 3e-6, "bin " .. k)
   end
   local side = 1 << numeric.size(5, 9, 11)
   local noise = algo.random(points:slice(0, side * side):as("float2", side, side), { seed = 1 })
   local before = noise:read(#noise - 300)
   numeric.close(algo.ifft(algo.fft(noise)):read(#noise - 300), before, 3e-6, "round trip")
end

function suite.test_slices_overlaps_and_empty_buffers()
   local points = algo.random(kiln.buffer("float2", 64), { seed = 4 })
   local spectrum = algo.fft(points:clone()):read()
   for _, to in ipairs { 1, 3, 16 } do
      local whole = kiln.buffer("float2", 81)
      whole:write(points:read(), 1)
      algo.fft(whole:slice(1, 64), { into = whole:slice(to, 64) })
      local found = { whole:get(0), whole:read(to, 64), whole:get(80) }
      numeric.close(found, { 0, 0, spectrum, 0, 0 }, 0, "slice")
   end
   local shared = kiln.buffer("float", { 1, 2, 3, 4, 0, 0 })
   algo.rfft(shared:slice(0, 4), { into = shared:as "float2" })
   numeric.close(shared:read(), { 10, 0, -2, 2, -2, 0 }, 1e-6, "over its input")
   luaunit.assertEquals(algo.fft(kiln.buffer("float2", 0)):read(), {})
   luaunit.assertEquals(algo.rfft(kiln.buffer("float", 0)):read(), {})
   luaunit.assertEquals(algo.irfft(kiln.buffer("float2", 3, 0)).shape, { 4, 0 })
   luaunit.assertEquals(algo.ifft(kiln.buffer("float", { 3 })):read(), { { 3, 0 } })
end

function suite.test_irfft_takes_an_even_width_unless_it_is_told()
   local half = kiln.buffer("float2", { { 20, 0 }, { 0, 0 }, { 0, 0 } })
   numeric.close(algo.irfft(half):read(), { 5, 5, 5, 5 }, 1e-6, "even")
   local odd = algo.irfft(half, { into = kiln.buffer("float", 5) })
   numeric.close(odd:read(), { 4, 4, 4, 4, 4 }, 1e-6, "into")
end

function suite.test_undoing_a_frame_leaves_cached_chirps_and_weights()
   local field = algo.random(kiln.buffer("float2", 41), { seed = 5 })
   local saved = {}
   do
      local _ <close> = stream.before_writes(function(memory)
         local _ <close> = stream.mute()
         local root = memories.root(memory)
         saved[root] = saved[root] or root:clone()
      end)
      algo.blur(algo.fft(field), 1.25)
   end
   local spectrum = field:read()
   for memory, content in pairs(saved) do
      memory:copy_from(content)
   end
   luaunit.assertEquals(algo.blur(algo.fft(field), 1.25):read(), spectrum)
end

function suite.test_a_plan_is_made_once_and_serves_any_number_of_rows()
   algo.fft(kiln.buffer("float2", 64))
   local program, lookups = Call.program, 0
   function Call.program(...)
      lookups = lookups + 1
      return program(...)
   end
   local passed, failure = pcall(algo.fft, kiln.buffer("float2", 64, 3), { rows = true })
   Call.program = program
   assert(passed, failure)
   luaunit.assertEquals(lookups, 0)
end

function suite.test_mistakes_are_explained()
   local points = kiln.buffer("float2", 8, 4)
   local other <close> = kiln.context {}
   for _, case in ipairs {
      { "fft", kiln.buffer("int", 8), {}, "must hold float2" },
      { "fft", points, { into = kiln.buffer("float2", 4, 8) }, "must have the shape 8 x 4" },
      { "fft", points, { into = kiln.buffer("float", 8, 4) }, "must hold float2" },
      { "fft", points, { into = other:buffer("float2", 8, 4) }, "another context" },
      { "rfft", points, {}, "must hold float or double" },
      { "rfft", kiln.buffer("float", 8, 4), { into = points }, "must have the shape 5 x 4" },
      { "irfft", kiln.buffer("float", 8), {}, "must hold float2 or double2" },
      { "irfft", points, { width = 8 }, "width 8 comes from a width of 14 or 15" },
   } do
      expect.error(function()
         algo[case[1]](case[2], case[3])
      end, case[4])
   end
end

return suite
