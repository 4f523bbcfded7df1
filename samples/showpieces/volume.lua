-- An electron in three orbitals at once:  kiln live volume.lua
-- Drag to turn it, and scroll to zoom. It shows 3D ranges, complex numbers and kiln.volume.
-- Each state is hydrogen's n, l and m. Try 4,3,0 with 5,3,0 and 5,2,1; or mode = "slices" below.
local kiln = require "kiln"
local atom = kiln.program "volume.cl"
local is_gpu = kiln.device().type == "gpu"

local NUMBERS = { min = -11, max = 12, integer = true }
local size = kiln.param("size", is_gpu and 192 or 76, { min = 8, max = 256, integer = true })
local first = kiln.param("first", { 10, 6, 5 }, NUMBERS)
local second = kiln.param("second", { 11, 6, -5 }, NUMBERS)
local third = kiln.param("third", { 12, 6, 5 }, NUMBERS)
local level = kiln.param("level", 1.5, { min = 0.2, max = 8, log = true }) -- Where it turns solid.
local speed = kiln.param("speed", 1, { min = 0, max = 4 })

local function clamp(value, low, high)
   return math.max(low, math.min(value, high))
end

local function make(cells, states)
   local s = { time = 0, top = math.max(1, states[1][1], states[2][1], states[3][1]) }
   s.reach = 2 * s.top ^ 2 + 4 -- In Bohr radii.
   for i, state in ipairs(states) do
      local n = math.max(1, state[1]) -- The nearest state that exists.
      local l = clamp(state[2], 0, n - 1)
      s[i] = { psi = kiln.buffer("float2", cells, cells, cells), energy = -0.5 / n ^ 2 }
      atom.orbital(s[i].psi, s[i].psi, n, l, clamp(state[3], -l, l), s.reach)
   end
   s.chance = kiln.buffer("float", cells, cells, cells)
   s.cloud = kiln.buffer("float4", cells, cells, cells)
   return s
end

kiln.camera { target = { 0, -0.03, 0 }, pitch = 68, distance = 2.7 }
kiln.frame(function(frame)
   local s = kiln.keep("atom", make, size.value, { first.value, second.value, third.value })
   s.time = s.time + speed.value * frame.dt * 0.6 * s.top ^ 3 -- Larger atoms beat more slowly.
   local function phase(i)
      return { math.cos(s[i].energy * s.time), -math.sin(s[i].energy * s.time) }
   end
   atom.superpose(#s.chance, s[1].psi, s[2].psi, s[3].psi, phase(1), phase(2), phase(3), s.chance)
   atom.paint(s.cloud, s.chance, s.cloud, level.value)
   kiln.volume(s.cloud, { mode = "cloud", density = 70, outline = false, background = "#05050e" })
end)
