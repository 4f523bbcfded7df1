-- A disc of stars under its own gravity:  kiln live samples/nbody.lua
local kiln = require "kiln"
local physics = kiln.program "nbody.cl"
local n = kiln.device().type == "gpu" and 32768 or 4096
local speed = kiln.param("speed", 0.4, { min = 0, max = 1 })
local glow = kiln.param("glow", 1, { min = 0.1, max = 4, log = true })

local stars = kiln.keep("stars", function(Body, count)
   math.randomseed(1)
   local start = { { position = { 0, 0, 0 }, velocity = { 0, 0, 0 }, mass = 0.85 } }
   for i = 2, count do -- Two loose arms, on circular orbits.
      local radius, scatter = 0.05 + 1.5 * math.random() ^ 1.5, math.random() - math.random()
      local angle = math.pi * i - 3 * radius + 1.2 * scatter ^ 3 + 0.9 * scatter
      local x, z = radius * math.cos(angle), radius * math.sin(angle)
      local spin = math.sqrt((0.85 + 0.1 * radius) / (radius ^ 2 + 0.01) ^ 1.5)
      local y = 0.04 * (math.random() - math.random())
      start[i] =
         { position = { x, y, z }, velocity = { -z * spin, 0, x * spin }, mass = 0.15 / count }
   end
   return { now = kiln.buffer(Body, start), next = kiln.buffer(Body, count) }
end, kiln.type(physics, "Body"), n)

kiln.camera { pitch = 40, distance = 4 }
kiln.frame(function(frame)
   local dt = speed.value * math.min(frame.dt, 1 / 30)
   physics.advance({ n, group = 64 }, stars.now, stars.next, kiln.local_array(64), dt)
   stars.now, stars.next = stars.next, stars.now
   local look = { blend = "add", color = "velocity", colormap = "coolwarm", range = { 0.7, 2 } }
   look.radius, look.opacity = 0.07, glow.value * 130 / n -- A haze,
   kiln.points(stars.now, look)
   look.radius, look.opacity = 0.006, glow.value * math.min(0.8, 6000 / n) -- and the stars in it.
   kiln.points(stars.now, look)
end)
