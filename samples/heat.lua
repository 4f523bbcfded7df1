-- Heat spreading from a torch at the mouse:  kiln live heat.lua
-- Each frame reads one buffer and writes the other, and then they swap. Try another colormap.
local kiln = require "kiln"
local heat = kiln.program "heat.cl"
local rate = kiln.param("rate", 0.2, { min = 0, max = 0.25 })
local grid = kiln.keep("grid", function(n)
   return { now = kiln.buffer("float", n, n), next = kiln.buffer("float", n, n) }
end, 512)

kiln.frame(function(frame)
   heat.diffuse { grid.now, src = grid.now, dst = grid.next, rate = rate.value, torch = frame.mouse }
   grid.now, grid.next = grid.next, grid.now
   kiln.show(grid.now, { colormap = "inferno" })
end)
