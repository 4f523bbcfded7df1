-- algo.convolve, algo.blur and algo.transpose.
local algo = require "kiln.algo"
local algorithms = require "support.algorithms"
local expect = require "support.expect"
local kiln = require "kiln"
local luaunit = require "luaunit"
local numeric = require "support.numeric"
local random = require "support.random"

local suite = {}

local function line_at(at, length, edge)
   while at < 0 or at >= length do
      if edge == "zero" then
         return nil
      elseif edge == "wrap" then
         at = at % length
      elseif edge == "mirror" then
         at = at < 0 and -1 - at or 2 * length - 1 - at
      else
         at = at < 0 and 0 or length - 1
      end
   end
   return at
end

local function reference(values, lanes, shape, weights, edge)
   local inner = lanes
   for axis, length in ipairs(shape) do
      local taps, before = weights[("xyz"):sub(axis, axis)] or { 1 }, values
      values = random.list(#before, function(i)
         local here, sum = (i - 1) // inner % length, 0
         for tap, weight in ipairs(taps) do
            local line = line_at(here + (#taps + 1) // 2 - tap, length, edge)
            sum = sum + (line and weight * before[i + (line - here) * inner] or 0)
         end
         return sum
      end)
      inner = inner * length
   end
   return values
end

local function numbers(count, size)
   return random.list(count, function()
      return numeric.random(size)
   end)
end

local function check(scalar, lanes, shape, taps, edge)
   local values = numbers(lanes * shape[1] * (shape[2] or 1) * (shape[3] or 1))
   local buffer =
      kiln.buffer(scalar, values):as(scalar .. (lanes > 1 and lanes or ""), table.unpack(shape))
   local weights = {}
   for _, name in ipairs { "x", "y", "z" } do
      weights[name] = taps[name] and numbers(taps[name], taps[name] ^ -0.5)
   end
   local into = random.chance(0.5) and buffer:clone() or nil
   local result = algo.convolve(buffer, weights, { edge = edge, into = into })
   luaunit.assertIs(result, into or buffer)
   local label = ("%s%d %s %s"):format(scalar, lanes, table.concat(shape, "x"), edge)
   numeric.close(
      result:read(),
      reference(values, lanes, shape, weights, edge),
      scalar == "float" and 2e-5 or 1e-13,
      label
   )
end

function suite.test_convolution_matches_the_reference()
   numeric.on_both_paths(function()
      random.seed(5)
      for round = 1, numeric.size(4, 24, 60) do
         local shape, taps = {}, {}
         local axes = math.random(3)
         for axis = 1, axes do
            shape[axis] = random.chance(0.15) and 1
               or math.random(numeric.size({ 99, 9, 4 }, { 700, 40, 9 }, { 3000, 70, 20 })[axes])
            taps[("xyz"):sub(axis, axis)] = (axis == axes or random.chance(0.7))
                  and 2 * math.random(0, 6) + 1
               or nil
         end
         check(
            "float",
            random.pick { 1, 2, 4 },
            shape,
            taps,
            ({ "clamp", "wrap", "mirror", "zero" })[round % 4 + 1]
         )
      end
      check("float", 1, { 2100 }, { x = 3 }, "wrap")
      if expect.driver ~= "oclgrind" then
         check("float", 1, { 33, 70 }, { y = 151 }, "mirror") -- Several tiles and rounds.
         check("float", 1, { 37 }, { x = 2049 }, "wrap")
         check("float", 1, { 35, 3 }, { y = 2049 }, "zero") -- The narrowest tiles of a CPU.
      end
      if numeric.TRIES_DOUBLE then
         check("double", 2, { 9, 7 }, { x = 3, y = 5 }, "clamp")
      end
   end)
end

function suite.test_weights_are_what_an_impulse_becomes()
   local whole = kiln.buffer("float", { 9, 0, 0, 1, 0, 0, 9 })
   algo.convolve(whole:slice(1, 5), { 1, 2, 3 })
   luaunit.assertEquals(whole:read(), { 9, 0, 1, 2, 3, 0, 9 })
   luaunit.assertEquals(algo.blur(kiln.buffer("float", 0, 3), 2):read(), {})
   luaunit.assertEquals(algo.blur(kiln.buffer("float", { 1, 2 }), 0):read(), { 1, 2 })
end

function suite.test_blur_is_a_gaussian_of_that_deviation()
   local field = kiln.buffer("float", 25, 15)
   field:set(12, 7, 1)
   numeric.close(
      algo.blur(field, { x = 2.5, y = 1.5 }):read(),
      random.list(#field, function(i)
         local x, y = (i - 1) % 25 - 12, (i - 1) // 25 - 7
         return math.exp(-((x / 2.5) ^ 2 + (y / 1.5) ^ 2) / 2) / (2 * math.pi * 2.5 * 1.5)
      end),
      1e-5,
      "gaussian"
   )
end

function suite.test_images_and_integers_are_rounded_once_and_saturate()
   random.seed(6)
   local values = random.list(4 * 7 * 5, function()
      return math.random(0, 255)
   end)
   local sharpen = { -0.25, 1.5, -0.25 }
   local exact = reference(values, 4, { 7, 5 }, { x = sharpen, y = sharpen }, "clamp")
   local image = kiln.image("rgba8", 7, 5)
   image:write(kiln.buffer("uchar", values):bytes())
   local copy = algo.convolve(image, sharpen, { into = kiln.buffer("uchar4", 7, 5) })
   numeric.close(
      algo.convolve(image, sharpen):read(),
      random.list(#exact, function(i)
         return math.max(0, math.min(255, exact[i]))
      end),
      0.5,
      "rgba8"
   )
   luaunit.assertEquals(copy:read(), image:read())
   for format, scalar in pairs { rgba32f = "float", rgba16f = "half" } do
      image = kiln.image(format, 7, 5)
      image:write(kiln.buffer(scalar, values):bytes())
      numeric.close(
         algo.convolve(image, sharpen):read(),
         exact,
         scalar == "half" and 0.25 or 0,
         format
      )
   end
   local shorts = random.list(37, function()
      return math.random(-32768, 32767)
   end)
   exact = reference(shorts, 1, { #shorts }, { x = sharpen }, "clamp")
   for i, sum in ipairs(exact) do
      exact[i] = math.max(-32768, math.min(32767, sum))
   end
   numeric.close(algo.convolve(kiln.buffer("short", shorts), sharpen):read(), exact, 0.5, "short")
   local layers = kiln.image("rgba32f", 2, 2, { layers = 2 })
   layers:fill(8, { origin = { 0, 0, 1 } })
   numeric.close(
      { algo.blur(layers, 1):get(0, 0, 0)[1], layers:get(0, 0, 1)[1] },
      { 0, 8 },
      1e-5,
      "layers"
   )
end

local function check_transpose(element, width, height, depth, place)
   local size, count = kiln.type(element).size, width * height * (depth or 1)
   local bytes, whole = random.bytes(size * count), kiln.buffer(element, count + 1)
   local buffer = whole:slice(place == "odd" and 1 or 0, count):as(element, width, height, depth)
   buffer:write(bytes)
   local into = place == "itself" and buffer:as(element, height, width, depth) or nil
   local result = algo.transpose(buffer, { into = into })
   luaunit.assertEquals(result.shape, { height, width, depth })
   luaunit.assertTrue(result:bytes() == table.concat(random.list(count, function(i)
      local y, x, z = (i - 1) % height, (i - 1) // height % width, (i - 1) // (width * height)
      local at = ((z * height + y) * width + x) * size
      return bytes:sub(at + 1, at + size)
   end)), ("%s %d x %d"):format(element, width, height))
end

function suite.test_transposes_of_any_shape_and_element()
   numeric.on_both_paths(function(is_own)
      random.seed(7)
      for _, shape in ipairs {
         { 0, 3 },
         { 1, 1 },
         { 1, 70 },
         { 67, 1 },
         { 32, 64 },
         { 37, 71 },
         { 3, 701 },
         { 701, 2 },
         { 5, 34, 3 },
      } do
         check_transpose(
            "float",
            shape[1],
            shape[2],
            shape[3],
            random.pick { "odd", "itself", "even" }
         )
      end
      check_transpose("float8", 35, 9, nil, "itself")
      if is_own then
         check_transpose("uchar", 9, 35, nil, "odd")
      end
   end)
end

function suite.test_mistakes_are_explained()
   local field = kiln.buffer("float", 4, 3)
   for _, case in ipairs {
      { "convolve", { field, { 1, 1 } }, "must be odd" },
      { "convolve", { field, { { 1 } } }, "must be separable" },
      { "convolve", { field, { 1, 0 / 0, 1 } }, "weight 2 must be a finite number" },
      { "convolve", { field, { z = { 1 } } }, "no z axis" },
      { "blur", { field, 257 }, "from 0 to 256" },
      { "blur", { field, { deviation = 2 } }, "is not a valid axis" },
      { "blur", { field, 1, { edge = "warp" } }, "did you mean 'wrap'?" },
      { "blur", { field, 1, { into = kiln.buffer("float", 3, 4) } }, "shape 4 x 3" },
      { "blur", { kiln.buffer("long", 3), 1 }, "holds long" },
      { "transpose", { kiln.buffer("float", 12) }, "buffer:as(type, width, height)" },
      { "transpose", { field, { into = field } }, "shape 3 x 4" },
   } do
      expect.error(function()
         algo[case[1]](table.unpack(case[2]))
      end, case[3])
   end
end

return algorithms.share(suite, {
   pocl = { "images_and_integers_are_rounded_once_and_saturate" },
   rusticl = { "transposes_of_any_shape_and_element" },
})
