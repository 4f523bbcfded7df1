-- The difference of two runs of elements, against a plain Lua model.
local difference = require "kiln.capture.difference"
local luaunit = require "luaunit"
local plain = require "kiln.capture.plain_data"
local native = require "kiln.native"
local random = require "support.random"
local tolerances = require "kiln.capture.tolerance"
local types = require "kiln.cl.types"

local suite = {}

local equal = luaunit.assertEquals
local NAN, INFINITY = 0 / 0, math.huge

local function between(name, format, actual, expected, tolerance)
   local function pack(list)
      return string.pack("<" .. format:rep(#list), table.unpack(list))
   end
   local options =
      { type = types.builtin(name), tolerance = tolerances.read("test", tolerance), grades = true }
   return difference.between(pack(actual), pack(expected), options)
end

function suite.test_nan_infinity_and_zeros()
   local found = between(
      "float",
      "f",
      { NAN, -0.0, INFINITY, 1, NAN, -INFINITY },
      { -NAN, 0.0, INFINITY, NAN, 1, INFINITY },
      INFINITY
   )
   equal({ found.count, found.not_finite, found.absolute }, { 3, 3, 0 })
   equal(found.first, { index = 3, member = "", actual = "1", expected = "nan" })
end

-- Grades need the loop over single numbers, which the other tests check.
function suite.test_runs_of_floats_measure_as_single_ones()
   math.randomseed(1)
   for round = 1, 30 do
      local actual, expected = {}, {}
      for i = 1, 2400 do
         local value = math.random(9) == 1 and 0 or (math.random() - 0.5) * 10 ^ math.random(-44, 9)
         local other = value * (1 + (math.random() - 0.5) * 1e-5) + (value == 0 and -1e-44 or 0)
         other = math.random(3000) == 1 and ({ NAN, INFINITY, 7 })[math.random(3)] or other
         actual[i], expected[i] = string.pack("f", other), string.pack("f", value)
      end
      local tolerance = ({ tolerances.DEFAULT, tolerances.read("test", { ulp = 90 }) })[round % 2 + 1]
      local options = { type = types.builtin(round % 3 == 0 and "float" or "float4") }
      options.tolerance = tolerance
      local quick = difference.between(table.concat(actual), table.concat(expected), options)
      options.grades = true
      local graded = difference.between(table.concat(actual), table.concat(expected), options)
      graded.grades = nil
      equal(quick, graded)
   end
end

function suite.test_ulps_count_representable_numbers()
   equal(between("float", "f", { 1 + 2 ^ -23, -2 ^ -149 }, { 1 - 2 ^ -24, 2 ^ -149 }).ulp, 2)
   equal(between("double", "d", { 1 + 3 * 2 ^ -52 }, { 1 }).ulp, 3)
   equal(between("half", "I2", { 0x8001 }, { 0x0004 }).ulp, 5)
   equal(between("float", "f", { 1 + 2 ^ -22, 1 + 2 ^ -21 }, { 1, 1 }, { ulp = 2 }).first.index, 1)
end

function suite.test_integers_are_exact_and_know_no_relative_tolerance()
   local big = math.maxinteger
   equal(between("long", "i8", { big }, { big - 1 }, 0.5).count, 1)
   equal(between("long", "i8", { big }, { math.mininteger }).absolute, 2 ^ 64)
   equal(between("ulong", "i8", { math.mininteger }, { big }).absolute, 1)
   equal(between("uchar", "B", { 255, 0 }, { 254, 255 }, 1).first.index, 1)
end

function suite.test_padding_is_ignored_and_members_are_named()
   local inner = types.array(types.builtin "float3", 2)
   local type = types.struct("S", 48, {
      { name = "tag", offset = 0, type = types.builtin "char" },
      { name = "at", offset = 16, type = inner },
   })
   equal(
      plain.to_type(native.serializer.decode(native.serializer.encode(plain.from_type(type)))),
      type
   )
   local function element(filler, last)
      return "a"
         .. filler:rep(15)
         .. string.pack("<fffc4fffc4", 1, 2, 3, filler:rep(4), 4, 5, last, filler:rep(4))
   end
   local found = difference.between(
      element("x", 6) .. element("x", 7),
      element("y", 6):rep(2),
      { type = type }
   )
   equal(
      difference.describe(found, "s"),
      "s[1].at[1].z is 7, not 6; 1 of 2 elements differs; largest error 1, relative 0.167, 2097152 ULP"
   )
end

function suite.test_random_runs_across_chunks_agree_with_a_model()
   random.seed(3)
   local count, float = 600000, types.builtin "float"
   for _ = 1, 5 do
      local actual, changed, model = {}, {}, { count = 0, absolute = 0, first = count }
      for _ = 1, 20 do
         changed[math.random(0, count - 1)] = math.random(1, 64) / 64
      end
      local next_index, indices = 0, {}
      for index in pairs(changed) do
         indices[#indices + 1] = index
      end
      table.sort(indices)
      for _, index in ipairs(indices) do
         actual[#actual + 1] = string.pack("<f", 4):rep(index - next_index)
            .. string.pack("<f", 4 + changed[index])
         next_index, model.absolute = index + 1, math.max(model.absolute, changed[index])
         if changed[index] > 0.125 * 4 then
            model.count, model.first = model.count + 1, math.min(model.first, index)
         end
      end
      actual[#actual + 1] = string.pack("<f", 4):rep(count - next_index)
      local options = { type = float, tolerance = tolerances.read("test", 0.125) }
      local found =
         difference.between(table.concat(actual), string.pack("<f", 4):rep(count), options)
      equal({ count = found.count, absolute = found.absolute, first = found.first.index }, model)
   end
end

local function failures(name, actual, expected)
   local format = "<" .. (name == "double" and "d" or "f"):rep(#actual)
   local options = { type = types.builtin(name), tolerance = tolerances.DEFAULT }
   return difference.between(
      format:pack(table.unpack(actual)),
      format:pack(table.unpack(expected)),
      options
   ).count
end

function suite.test_the_default_tolerance_is_as_strict_at_every_magnitude()
   random.seed(11)
   for exponent = -30, 30, 3 do
      local scale, expected, rounded, wrong = 10.0 ^ exponent, {}, {}, {}
      for i = 1, 100 do -- Every tenth is what is left when numbers of this size cancel.
         expected[i] = scale * math.sin(i * math.pi / 10)
         rounded[i] = expected[i] + scale * 2e-6 * (math.random() - 0.5)
         wrong[i] = expected[i] + (i == 10 and scale * 1e-3 or 0)
      end
      for _, name in ipairs { "float", "double" } do
         equal(
            { failures(name, rounded, expected), failures(name, wrong, expected) },
            { 0, 1 },
            scale
         )
      end
   end
end

function suite.test_large_outliers_and_markers_hide_no_error()
   equal(failures("float", { 1e9, 1, 2, 3.01, 4 }, { 1e9, 1, 2, 3, 4 }), 1)
   equal(
      failures("float", { 3e38, 3e38, 3e38, 3e38, 0, 2e-9 }, { 3e38, 3e38, 3e38, 3e38, 1e-9, 2e-9 }),
      1
   )
   -- The lanes of a position and a mass.
   equal(failures("float2", { 1, 0, -2, 0, 3, 0 }, { 1, 1e-9, -2, 2e-9, 3, 3e-9 }), 3)
   equal(failures("float", { 1e-30 }, { 0 }), 1)
end

function suite.test_small_data_of_one_sign_is_no_noise_beside_a_large_value()
   local expected, zeros = { 300 }, { 300 }
   for i = 2, 100 do
      expected[i], zeros[i] = 5e-5 + 3e-5 * math.sin(i), 0
   end
   equal(failures("float", zeros, expected), 99)
end

function suite.test_differences_of_numbers_near_1_may_be_off_in_their_last_bits()
   random.seed(12)
   for name, unit in pairs { float = 2 ^ -24, double = 2 ^ -53 } do
      local expected, rounded, wrong = {}, {}, {}
      for i = 1, 100 do
         expected[i], rounded[i] = math.random(-2, 2) * unit, math.random(-2, 2) * unit
         wrong[i] = expected[i] + 100 * unit
      end
      equal({ failures(name, rounded, expected), failures(name, wrong, expected) }, { 0, 100 })
   end
end

function suite.test_results_that_are_mostly_rounding_noise_agree()
   equal(failures("float", { 1, 3e-8, -1e-7, 6e-8, 0 }, { 1, -2e-8, 1e-8, 4e-8, 2e-8 }), 0)
   -- A spectrum whose imaginary parts should be 0.
   equal(failures("float2", { 5, 1e-7, 3, -2e-7, 4, 0 }, { 5, -1e-7, 3, 1e-7, 4, 3e-7 }), 0)
end

function suite.test_a_tolerance_admits_zeros_only_if_every_number_is_within_it()
   local function admits(name, format, values, tolerance)
      local bytes = ("<" .. format:rep(#values)):pack(table.unpack(values))
      return difference.admits_zeros(
         bytes,
         types.builtin(name),
         #values,
         tolerances.read("test", tolerance)
      )
   end
   luaunit.assertTrue(admits("float", "f", { 0, -1e-9, NAN }, 1e-4))
   luaunit.assertTrue(admits("float", "f", { 5, 7 }, { relative = 1 }))
   luaunit.assertTrue(admits("int", "i4", { 0, 1, -1 }, 1))
   luaunit.assertFalse(admits("float", "f", { 1e-9, 1 }, 1e-4))
   luaunit.assertFalse(admits("float", "f", { 1e-9 }, { relative = 1e-4, ulp = 4 }))
   luaunit.assertFalse(admits("float", "f", { 0, 0 }, 1e-4))
end

function suite.test_picture_folds_a_run_and_grades_it()
   local found = between("float", "f", { 0, 1e-6, 1e-3, 8, NAN }, { 0, 0, 0, 0, 0 }, 1e-5)
   local pixels, width, height = difference.picture(found)
   equal({ width, height }, { 3, 2 })
   equal(
      { string.unpack(">I4I4I4I4I4I4", pixels) },
      { 0xFF, 0x14285AFF, 0xA00000FF, 0xFFFFFFFF, 0xFF00FFFF, 0, 25 }
   )
end

function suite.test_plain_data_survives_any_bytes_and_numbers()
   random.seed(5)
   for _ = 1, 200 do
      local bytes = {}
      for i = 1, math.random(0, 12) do
         bytes[i] =
            random.pick { "\n", "\r", "\0", "\\", '"', "1", "n", string.char(math.random(0, 255)) }
      end
      local value = {
         table.concat(bytes),
         [table.concat(bytes)] = {
            math.random(0),
            math.random(),
            math.mininteger,
            -INFINITY,
            false,
         },
      }
      local line = native.serializer.encode(value)
      luaunit.assertNil(line:find "\n")
      equal(native.serializer.decode(line), value)
      luaunit.assertNil(native.serializer.decode(line:sub(1, -2)))
   end
end

function suite.test_no_relative_error_is_claimed_against_zero()
   equal(difference.format_errors { absolute = 2, relative = 0, ulp = 0 }, "largest error 2")
end

return suite
