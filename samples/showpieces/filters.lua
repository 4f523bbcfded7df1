-- A chain of filters on your own picture:  kiln live filters.lua
-- Drop a PNG or JPEG on the window, or add --set picture=photo.jpg. From left to right: the
-- picture, then after a Gaussian blur, a bilateral filter, Sobel's edges, and those drawn as ink.
-- Drag to slide the strips, or choose one stage in `show`. Try a `likeness` of 1: the bilateral
-- filter then minds no edges, and is just another blur.
local algo = require "kiln.algo"
local kiln = require "kiln"
local program = kiln.program "filters.cl"

local STAGES = { "original", "gaussian", "bilateral", "sobel", "ink" }
local is_gpu = kiln.device().type == "gpu"
local file = kiln.param("picture", "", { file = true })
local show = kiln.param("show", "all", { choices = { "all", table.unpack(STAGES) } })
local blur = kiln.param("blur", 1.0, { min = 0, max = 6 })
local radius = kiln.param("radius", 5, { min = 0, max = 16, integer = true })
local likeness = kiln.param("likeness", 0.08, { min = 0.01, max = 1, log = true })
local edges = kiln.param("edges", 9.0, { min = 1, max = 40, log = true })
local rows = kiln.param("rows", is_gpu and 1080 or 540, { min = 9, max = 4320, integer = true })

local function paint_landscape(height)
   local picture = kiln.buffer("float4", height * 16 // 9, height)
   program.landscape(picture, picture)
   return picture
end

local function load_photo(path, height)
   local photo = kiln.load(path)
   local scale = math.min(1, height / photo.height, 2 * height / photo.width)
   local width = math.max(1, math.floor(photo.width * scale + 0.5))
   local picture = kiln.buffer("float4", width, math.max(1, math.floor(photo.height * scale + 0.5)))
   program.shrink(picture, photo, picture)
   return picture
end

-- The chain is outside kiln.frame, so it runs again only after a save or a change to its controls.
local original = file.value ~= "" and load_photo(file.value, rows.value)
   or kiln.keep("landscape", paint_landscape, rows.value)
local gaussian = algo.blur(original:clone(), blur.value)
local bilateral, sobel, ink = original:clone(), original:clone(), original:clone()
program.bilateral(bilateral, gaussian, bilateral, radius.value, likeness.value)
program.sobel(sobel, bilateral, sobel, edges.value)
program.ink(ink, bilateral, sobel, ink)

local results =
   { original = original, gaussian = gaussian, bilateral = bilateral, sobel = sobel, ink = ink }
local strips = original:clone()
local slide = kiln.keep("slide", function()
   return {}
end)

kiln.frame(function(frame)
   if show.value ~= "all" then
      return kiln.show(results[show.value])
   end
   slide.to = frame.buttons.left and frame.mouse.x / strips.width or slide.to
   local middle = slide.to or 0.5 + 0.08 * math.sin(0.6 * frame.time)
   program.compare(strips, original, gaussian, bilateral, sobel, ink, strips, middle)
   kiln.show(strips)
end)
