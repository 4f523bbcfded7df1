-- Random walkers in a shear flow, as plots:  kiln live walks.lua
-- The plots are drawn straight from device memory. The wheel zooms them. Try reversing the shear.
local kiln = require "kiln"
local walks = kiln.program "walks.cl"
local shear = kiln.param("shear", 0.02, { min = -0.05, max = 0.05 })
local walkers = kiln.keep("walkers", kiln.buffer, "float2", 100000)
local RANGE = { -40, 40 }

kiln.frame(function(frame)
   walks.walk(walkers, walkers, frame.index, shear.value)
   kiln.plot(walkers, { name = "Walkers", kind = "scatter", x_range = RANGE, y_range = RANGE })
   kiln.plot(walkers, { name = "Spread", kind = "histogram", x_range = RANGE, y_label = "walkers" })
end)
