-- A murmuration of starlings at dusk:  kiln live flock.lua
-- Drag to walk round it. It shows how algo.grid finds each bird's neighbours among thousands.
-- Try `alignment` at 0 for a swarm of midges, or more `cohesion` for many small flocks.
local algo = require "kiln.algo"
local kiln = require "kiln"
local rules = kiln.program "flock.cl"
local is_gpu = kiln.device().type == "gpu"

local COUNTS = { min = 16, max = 1 << 20, integer = true, log = true }
local count = kiln.param("birds", is_gpu and 65536 or 12288, COUNTS)
local separation = kiln.param("separation", 0.25, { min = 0.05, max = 2 })
local alignment = kiln.param("alignment", 6, { min = 0, max = 15 })
local cohesion = kiln.param("cohesion", 2, { min = 0, max = 8 })
local fear = kiln.param("fear", 12, { min = 0, max = 40 }) -- Of a hawk that flies unseen.

local function hatch(Bird, n)
   local birds = kiln.buffer(Bird, n)
   rules.hatch(n, birds)
   return { birds = birds, urges = kiln.buffer("float3", n) }
end

-- The sky is painted on the inside of a large tetrahedron.
local CORNERS = { { 90, 90, 90 }, { 90, -90, -90 }, { -90, 90, -90 }, { -90, -90, 90 } }
local faces = kiln.buffer("int3", { { 0, 1, 2 }, { 0, 1, 3 }, { 0, 2, 3 }, { 1, 2, 3 } })
kiln.mesh(kiln.buffer("float3", CORNERS), { indices = faces, fragment = "flock.frag" })
kiln.camera { target = { 0, 0.9, 0 }, pitch = -13, distance = 3.3 }

local Bird = kiln.type(rules, "Bird")
kiln.frame(function(frame)
   local n, t = count.value, frame.time
   local flock = kiln.keep("flock", hatch, Bird, n)
   local sight = 1.4 / n ^ (1 / 3) -- So that a bird sees about as many others in any flock.
   flock.grid = algo.grid(flock.birds, sight, { into = flock.grid })
   rules.look {
      n,
      grid = flock.grid,
      birds = flock.birds,
      urges = flock.urges,
      separation = separation.value,
      alignment = alignment.value,
      cohesion = cohesion.value,
   }
   local hawk = { 1.4 * math.sin(0.6 * t - 1.5), 1 + 0.3 * math.sin(t), 0.7 * math.sin(0.83 * t) }
   rules.fly(n, flock.birds, flock.urges, hawk, fear.value, t, math.min(frame.dt, 1 / 20))
   kiln.points(flock.birds, { radius = 0.8 / math.sqrt(n), color = "#140c1c", blend = "alpha" })
end)
