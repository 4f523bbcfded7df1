-- A spinning ring of bodies under their own gravity:  kiln run samples/nbody.lua
local kiln = require "kiln"
local physics, n, start = kiln.program "nbody.cl", 1024, {}
for i = 1, n do
   local x, y = math.cos(2 * math.pi * i / n), math.sin(2 * math.pi * i / n)
   start[i] = { position = { x, y, 0 }, velocity = { -y, x, 0 }, mass = 1 / n }
end
local now = kiln.buffer(kiln.type(physics, "Body"), start)
local next = now:clone()
for _ = 1, 100 do
   physics.advance({ n, group = 64 }, now, next, kiln.local_array(64), 0.01)
   now, next = next, now
end
print(table.unpack(now:get(0).position))
