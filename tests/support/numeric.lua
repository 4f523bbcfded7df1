-- Comparing floats with references, for the tests of the headers and of kiln.algo's signal part.
local Call = require "kiln.algo.call"
local algorithms = require "support.algorithms"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"

local numeric = {}

numeric.HAS_DOUBLE = next(kiln.device().double_fp_config or {}) ~= nil

-- Doubles are one more build of each program, which PoCL leaves to Oclgrind.
numeric.TRIES_DOUBLE = numeric.HAS_DOUBLE and not algorithms.is_sparing

-- A float, exactly, from -size to size.
function numeric.random(size)
   return (("f"):unpack(("f"):pack((2 * math.random() - 1) * (size or 1))))
end

-- A number or nested sequences of them, as one sequence.
function numeric.flat(value, list)
   list = list or {}
   if type(value) ~= "table" then
      list[#list + 1] = value
   end
   for _, part in ipairs(type(value) == "table" and value or {}) do
      numeric.flat(part, list)
   end
   return list
end

function numeric.close(actual, expected, tolerance, label)
   actual, expected = numeric.flat(actual), numeric.flat(expected)
   luaunit.assertEquals(#actual, #expected, label)
   for i, value in ipairs(expected) do
      local is_close = math.abs(actual[i] - value) <= tolerance -- Not so for NaN.
      if not is_close then
         error(("%s: number %d is %s, not %s"):format(label, i, actual[i], value), 2)
      end
   end
end

-- Runs `check(is_own)` with the device's own kernels, then with those for the other kind of device.
-- PoCL and rusticl leave the second to Oclgrind and Intel, unless the run is thorough.
function numeric.on_both_paths(check)
   local _ <close> = setmetatable({}, {
      __close = function()
         Call.forced = nil
      end,
   })
   check(true)
   if algorithms.is_sparing and expect.driver ~= "intel" then
      return
   end
   Call.forced = kiln.device().type == "cpu" and "gpu" or "cpu"
   check(false)
end

-- The size that suits the driver: Oclgrind interprets, and a GPU can take more than CI has time for.
function numeric.size(simulated, usual, gpu)
   return expect.driver == "oclgrind" and simulated or expect.driver == "nvidia" and gpu or usual
end

function numeric.subtract(a, b)
   return { a[1] - b[1], a[2] - b[2], (a[3] or 0) - (b[3] or 0) }
end

function numeric.dot(a, b)
   return a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
end

function numeric.cross(a, b)
   return { a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1] }
end

-- Distance, u and v by Cramer's rule, wherever the ray's line meets the triangle's plane.
function numeric.meet(origin, direction, a, b, c)
   local ab, ac, from = numeric.subtract(b, a), numeric.subtract(c, a), numeric.subtract(origin, a)
   local normal, across = numeric.cross(ab, ac), numeric.cross(from, direction)
   local scale = -1 / numeric.dot(direction, normal)
   return numeric.dot(from, normal) * scale,
      numeric.dot(ac, across) * scale,
      -numeric.dot(ab, across) * scale
end

return numeric
