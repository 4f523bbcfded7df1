-- The kernels in samples/lib, against references on the host.
local SketchRunner = require "support.sketch_runner"
local library = require "kiln.sketch.bare.library"
local luaunit = require "luaunit"
local native = require "kiln.native"
local random = require "support.random"

local suite = {}

local WIDTH, HEIGHT = 12, 8

random.seed(22)
local BYTES = { a = random.bytes(4 * WIDTH * HEIGHT), b = random.bytes(4 * WIDTH * HEIGHT) }

local function red(name, x, y)
   x, y = math.max(0, math.min(x, WIDTH - 1)), math.max(0, math.min(y, HEIGHT - 1))
   return BYTES[name]:byte(4 * (y * WIDTH + x) + 1) / 255
end

local function luminance(name, x, y)
   local r, g, b = BYTES[name]:byte(4 * (y * WIDTH + x) + 1, -1)
   return (0.2126 * r + 0.7152 * g + 0.0722 * b) / 255
end

local function a(x, y)
   return red("a", x, y)
end

local function run(lines, frames)
   local files = {}
   for name, bytes in pairs(BYTES) do
      files[name .. ".png"] = native.picture.encode_png(bytes, WIDTH, HEIGHT, 4)
   end
   local runner = SketchRunner.new("k.cl", files):load((lines:gsub("[^\n]+", "// @use lib/%0")))
   for _ = 1, frames or 1 do
      runner:step { width = WIDTH, height = HEIGHT }
   end
   return runner:kept "out"
end

local function blurred(x, y)
   local sum, total = 0, 0
   for i = 0, 24 do
      local weight = math.exp(-4.5 * ((i % 5 - 2) ^ 2 + (i // 5 - 2) ^ 2) / 4)
      sum, total = sum + weight * a(x + i % 5 - 2, y + i // 5 - 2), total + weight
   end
   return sum / total
end

-- The red of each pixel, by the line that follows `@use lib/`.
local REFERENCES = {
   ["blur.cl src=a.png radius=2"] = blurred,
   ["bloom.cl src=a.png strength=0"] = a,
   ["checker.cl rows=4 light=#ffffff dark=#000000"] = function(x, y)
      return (x // 2 + y // 2 + 1) % 2
   end,
   ["copy.cl src=a.png"] = a,
   ["edges.cl src=a.png gain=4"] = function(x, y)
      local across, down = 0, 0
      for i = -1, 1 do
         across = across + (2 - i * i) * (a(x + 1, y + i) - a(x - 1, y + i))
         down = down + (2 - i * i) * (a(x + i, y + 1) - a(x + i, y - 1))
      end
      return math.sqrt(across ^ 2 + down ^ 2)
   end,
   ["gradient.cl first=#000000 last=#ffffff angle=0"] = function(x)
      return (x + 0.5) / WIDTH
   end,
   ["hue.cl src=a.png turn=0.333333"] = function(x, y)
      return BYTES.a:byte(4 * (y * WIDTH + x) + 3) / 255
   end,
   ["levels.cl src=a.png black=0.25 white=0.75 gamma=0.5"] = function(x, y)
      return math.max(0, math.min(2 * a(x, y) - 0.5, 1)) ^ 2
   end,
   ["mask.cl src=a.png other=b.png mask=a"] = function(x, y)
      return a(x, y) + (red("b", x, y) - a(x, y)) * luminance("a", x, y)
   end,
   ["mix.cl src=a.png other=b.png mode=multiply amount=1"] = function(x, y)
      return a(x, y) * red("b", x, y)
   end,
   ["pixelate.cl src=a.png cell=3"] = function(x, y)
      return a(x // 3 * 3 + 1, y // 3 * 3 + 1)
   end,
   ["sharpen.cl src=a.png"] = function(x, y)
      return 2 * a(x, y) - (a(x - 1, y) + a(x + 1, y) + a(x, y - 1) + a(x, y + 1)) / 4
   end,
   ["threshold.cl src=a.png level=0.5 softness=0.5"] = function(x, y)
      local light = luminance("a", x, y)
      return light * light * (3 - 2 * light)
   end,
   ["transform.cl src=a.png angle=180"] = function(x, y)
      return a(WIDTH - 1 - x, HEIGHT - 1 - y)
   end,
   ["gradient.cl dst=map first=#ffffff last=#ffffff\nwarp.cl src=a.png map=map amount=0.25"] = function(
      x,
      y
   )
      return a(x + 3, y + 2)
   end,
}

function suite.test_against_references()
   for lines, reference in pairs(REFERENCES) do
      local pixels = run(lines .. " dst=out"):read()
      for i, pixel in ipairs(pixels) do
         local x, y = (i - 1) % WIDTH, (i - 1) // WIDTH
         luaunit.assertAlmostEquals(
            pixel[1],
            reference(x, y),
            2e-3,
            ("%s at %d, %d"):format(lines, x, y)
         )
      end
      luaunit.assertEquals(#pixels, WIDTH * HEIGHT)
   end
end

function suite.test_feedback_fades_what_was_brighter()
   local runner = SketchRunner.new("k.cl", {}):load [[
kernel void flash(write_only image2d_t light, int frame) {
   write_imagef(light, (int2)(get_global_id(0), get_global_id(1)), (float4)(frame == 0));
}
// @use lib/feedback.cl src=light dst=out decay=0.5]]
   luaunit.assertAlmostEquals(runner:step():step():step():kept("out"):get(1, 1)[1], 0.25, 1e-6)
end

function suite.test_each_of_the_others_makes_a_finite_picture_that_is_not_flat()
   local is_tested = {}
   for lines in pairs(REFERENCES) do
      is_tested[lines:match "(%w+)%.cl[^\n]*$"] = true
   end
   local listed = library.list "."
   for _, entry in ipairs(listed) do
      local input, output = library.main_parameters(".", entry.path)
      luaunit.assertEquals(
         { input or "src", output, entry.summary ~= "" },
         { "src", "dst", true },
         entry.name
      )
      if not is_tested[entry.name] then
         local low, high = math.huge, -math.huge
         for _, pixel in
            ipairs(
               run(
                  ("%s.cl %s dst=out @size 96x64"):format(entry.name, input and "src=a.png" or ""),
                  2
               ):read()
            )
         do
            luaunit.assertTrue(math.abs(pixel[1]) < 10, entry.name)
            low, high = math.min(low, pixel[1]), math.max(high, pixel[1])
         end
         luaunit.assertTrue(high - low > 0.1, entry.name)
      end
   end
   luaunit.assertTrue(#listed >= 20)
end

return suite
