-- Perlin noise: compute it, or fetch a texture?  kiln run noise.lua --out chart.png
-- A larger texture is closer to the true noise, but falls out of the caches.
-- `kiln live noise.lua` shows the charts. Try --set octaves=1, and --set format=r16f.
local kiln = require "kiln"
local CELLS, device = 64, kiln.device()
local program = kiln.program("noise.cl", { defines = { CELLS = CELLS } })
local is_card = device.type == "gpu" and not device.host_unified_memory
local SIZES = { 128, 256, 512, 1024, 2048, 4096, 8192 }
local side = kiln.param("side", is_card and 4096 or 512, { choices = SIZES }).value
local largest = kiln.param("largest", is_card and 8192 or 4096, { choices = SIZES }).value
local octaves = kiln.param("octaves", 4, { min = 1, max = 7, integer = true }).value
local format = kiln.param("format", "r32f", { choices = { "r32f", "r16f" } }).value
local seconds = kiln.param("seconds", 0.2, { min = 0.001, max = 2, log = true }).value
local out, exact = kiln.buffer("float", side, side), kiln.buffer("float", side, side)
local group = program.compute.work_group_size >= 256 and 16 or 4
local range = { out, group = group }

local textures, sizes, errors = {}, {}, {}
for i = 1, math.log(largest // 64, 2) do
   textures[i], sizes[i], errors[i] = kiln.image(format, SIZES[i], SIZES[i]), SIZES[i], 0
   program.bake({ textures[i], group = group }, textures[i])
end

-- Gives the time of each texture over that of computing.
local function measure(name, is_scattered)
   local function compute()
      program.compute(range, exact, octaves, is_scattered)
   end
   compute()
   local variants = { { name = "computed", run = compute } }
   for i, texture in ipairs(textures) do
      local function fetch()
         program.fetch(range, out, octaves, is_scattered, texture)
      end
      -- Straight lines between texels miss a curve by the square of their spacing, the filter's
      -- weights have 8 bits, and a half has 11. Any more error than that is a mistake.
      local spacing = CELLS / (sizes[i] - 1)
      local bound = 2 * spacing ^ 2 + spacing / 128 + (format == "r16f" and 1e-3 or 1e-5)
      fetch()
      errors[i] = math.max(errors[i], kiln.expect(out, exact, { absolute = bound }).absolute)
      variants[i + 1] = { name = "texture of " .. sizes[i], run = fetch }
   end
   local results, speedups = kiln.bench(variants, { name = name, seconds = seconds }), {}
   for i = 1, #textures do
      speedups[i] = results[i + 1].speedup
   end
   print()
   return speedups, results
end

print(("%s, %d x %d points, octaves: %d\n"):format(device.name, side, side, octaves))
local ordered, ordered_results = measure("In order", false)
local scattered, scattered_results = measure("Scattered", true)
print "texture  texels a cell  largest error"
local enough -- The first that is right to one step of 8-bit grey, for noise from -1 to 1.
for i, size in ipairs(sizes) do
   print(("%7d  %13d  %13.5f"):format(size, size // CELLS, errors[i]))
   enough = enough or errors[i] < 2 / 255 and i
end

local speeds = { { y = ordered, label = "in order" }, { y = scattered, label = "scattered" } }
kiln.plot(
   speeds,
   { name = "Speed by texture size", categories = sizes, y_label = "computing is 1" }
)
kiln.plot(errors, { name = "Largest error", categories = sizes, kind = "line", y_log = true })

local function speed(result)
   local is_clear = result.speedup_low > 1 or result.speedup_high < 1
   return is_clear and ("%.2f times as fast"):format(result.speedup) or "about as fast"
end
if enough then
   print(
      ("\nFrom a texture of %d, the error is below one step of 8-bit grey."):format(sizes[enough])
   )
   print(
      ("In order, fetching from it is %s as computing."):format(speed(ordered_results[enough + 1]))
   )
   print(("At scattered points it is %s."):format(speed(scattered_results[enough + 1])))
else
   print "\nEvery texture's error would show in 8-bit grey; try a larger one."
end
