-- A disc of stars under its own gravity:  kiln live galaxy.lua
-- Drag to turn it, and scroll to zoom. It shows structs, tiles in local memory, and glowing points.
-- Try `arms` at 0, so that gravity alone makes the spiral; then more `mass`, or no `births`.
local kiln = require "kiln"
local physics = kiln.program "galaxy.cl"
local is_gpu = kiln.device().type == "gpu"

local COUNTS = { min = 64, max = 1 << 21, integer = true, log = true }
local count = kiln.param("stars", is_gpu and 262144 or 16384, COUNTS)
local heavy = kiln.param("heavy", is_gpu and 4096 or 768, { choices = { 64, 768, 4096, 16384 } })
local mass = kiln.param("mass", 0.2, { min = 0.02, max = 0.6 }) -- Shared by the heavy stars.
local births = kiln.param("births", 0.3, { min = 0, max = 1 })
local arms = kiln.param("arms", 1, { min = 0, max = 1 })
local speed = kiln.param("speed", 0.5, { min = 0, max = 1.5 })
local glow = kiln.param("glow", 1, { min = 0.25, max = 4, log = true })
local TILE = math.min(64, physics.advance.work_group_size)

local function scatter(Body, n, n_heavy, disc_mass)
   local now = kiln.buffer(Body, n)
   physics.scatter(n, now, n_heavy, disc_mass)
   return { now = now, next = now:clone(), light = kiln.buffer("float4", n), turn = 0 }
end

local Body, centre = kiln.type(physics, "Body"), kiln.buffer("float3", 1)
kiln.points(centre, { radius = 0.42, color = "#ffa86080", blend = "add", background = "#03030a" })
kiln.points(centre, { radius = 0.13, color = "#fff0d0c0", blend = "add" })
kiln.camera { target = { 0, -0.12, 0 }, pitch = 40, distance = 3.7, fov = 30 }

kiln.frame(function(frame)
   local n = count.value // TILE * TILE
   local n_heavy, dt = math.min(heavy.value, n), speed.value * math.min(frame.dt, 1 / 20)
   local stars = kiln.keep("stars", scatter, Body, n, n_heavy, mass.value)
   stars.turn = stars.turn + 0.75 * dt
   physics.renew(n, stars.now, births.value * dt, frame.index, mass.value, arms.value, stars.turn)
   physics.advance({ n, group = TILE }, stars.now, stars.next, n_heavy, dt)
   stars.now, stars.next = stars.next, stars.now
   physics.shine(n, stars.now, stars.light, mass.value)

   -- Draws the first few stars, so that together they give this much light.
   local function draw(few, radius, light)
      local look = { count = math.min(few, n), radius = radius, color = stars.light, blend = "add" }
      look.opacity = math.min(2, glow.value * light / (look.count * radius ^ 2))
      kiln.points(stars.now, look)
   end
   draw(n // 192, 0.19, 1.2) -- A haze,
   draw(is_gpu and 3072 or 1536, 0.04, 0.8) -- clouds,
   draw(n, 0.65 / math.sqrt(n), 0.4) -- all the stars,
   draw(n // 16, 0.0045, 0.22) -- the brighter ones,
   draw(200, 0.009, 0.03) -- and some giants.
end)
