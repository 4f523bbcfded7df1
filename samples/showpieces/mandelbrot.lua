-- A deep dive into the Mandelbrot set:  kiln live mandelbrot.lua
-- Take over with the wheel and by dragging. Doubles give out at a zoom of about 10^13, yet the
-- kernel gets to 10^32 on floats: this script follows the centre's orbit with 40 digits, and each
-- pixel tracks only its difference from that. Any deeper, and a pixel is too small for a float.
-- Try the `depth` slider, which counts powers of ten. Ctrl+R goes back to the first destination.
local kiln = require "kiln"
local program = kiln.program "mandelbrot.cl"

local is_gpu = kiln.device().type == "gpu"
local is_card = is_gpu and not kiln.device().host_unified_memory -- Not an integrated GPU.
local fly = kiln.param("fly", true)
local depth = kiln.param("depth", 0.0, { min = 0, max = 32 })
local hue = kiln.param("hue", 0.0, { min = 0, max = 1 })
local detail = kiln.param("detail", is_gpu and 500 or 200, { min = 20, max = 1500, log = true })
local rows = kiln.param("rows", is_gpu and 1080 or 288, { min = 9, max = 2160, integer = true })
local samples = kiln.param("samples", is_card and 4 or 1, { min = 1, max = 16, integer = true })

-- A long number is a whole part and groups of eight decimals, each with its own sign. The last
-- group only soaks up the error of multiplying.
local BASE, GROUPS = 100000000, 7
-- The flight ends at a whole copy of the set, 10^29 times smaller.
local DESTINATION = {
   x = { 0, -77467932, -33313661, -88967721, -21124721, -60672911, 0 },
   y = { 0, 13741629, 33381325, 808606, 57774532, 79329922, 0 },
   depth = 28.8,
}

local function add(long, amount)
   for i = 1, GROUPS do
      local whole = math.floor(amount + 0.5)
      long[i], amount = long[i] + whole, (amount - whole) * BASE
   end
end

-- Carries from each group to the one before, and returns the nearest double.
local function carry(long)
   local fraction = 0
   for i = GROUPS, 2, -1 do
      local over = (long[i] + BASE // 2) // BASE
      long[i], long[i - 1] = long[i] - over * BASE, long[i - 1] + over
      fraction = (fraction + long[i]) / BASE
   end
   return long[1] + fraction
end

-- Repeats z = z² + c by long multiplication. The results need no more than a float's digits.
local function trace_orbit(cx, cy, limit)
   local orbit, x, y = { { 0, 0 } }, cx, cy
   repeat
      local re, im = carry(x), carry(y)
      orbit[#orbit + 1] = { re, im }
      local next_x, next_y = { table.unpack(cx) }, { table.unpack(cy) }
      for i = 1, GROUPS do
         for j = 1, GROUPS + 1 - i do
            next_x[i + j - 1] = next_x[i + j - 1] + x[i] * x[j] - y[i] * y[j]
            next_y[i + j - 1] = next_y[i + j - 1] + 2 * x[i] * y[j]
         end
      end
      x, y = next_x, next_y
   until #orbit > limit or re * re + im * im > 16
   return kiln.buffer("float2", orbit), kiln.buffer(kiln.type(program, "Leap"), #orbit)
end

local view = kiln.keep("view", function()
   return { x = DESTINATION.x, y = DESTINATION.y, speed = 0.35 }
end)

local function steer(frame, width, height)
   local before, mouse = 3 * 10 ^ -depth.value / height, frame.mouse
   fly.value = fly.value and frame.scroll == 0 and not frame.buttons.left
   if fly.value and (depth.value == 0 or depth.value >= DESTINATION.depth) then
      view.speed = depth.value == 0 and 0.35 or -1.5
   end
   local dive = fly.value and view.speed * frame.dt or 0.1 * frame.scroll
   depth.value = math.max(0, math.min(32, depth.value + dive))
   local pixel = 3 * 10 ^ -depth.value / height

   -- The point that was under the pointer stays under it.
   local from = frame.buttons.left and view.grip or mouse
   if not fly.value then
      add(view.x, (from.x - width / 2) * before - (mouse.x - width / 2) * pixel)
      add(view.y, (mouse.y - height / 2) * pixel - (from.y - height / 2) * before)
   end
   view.grip = frame.buttons.left and mouse or nil
   return pixel
end

kiln.frame(function(frame)
   local width, height = math.ceil(rows.value * frame.width / frame.height), rows.value
   local picture = kiln.keep("picture", kiln.buffer, "float4", width, height)
   local pixel = steer(frame, width, height)

   -- Deeper views need more iterations. The orbit is traced again only when it has to be.
   local limit = math.floor(detail.value * (1 + depth.value))
   local orbit, leaps = kiln.keep("orbit", trace_orbit, view.x, view.y, (limit // 1024 + 1) * 1024)
   program.plan(#orbit, orbit, leaps, pixel * (width + height) / 2)
   program.draw(picture, picture, orbit, leaps, #orbit, pixel, limit, samples.value, hue.value)
   kiln.show(picture)
end)
