-- Flowing colours, lit by the mouse:  kiln live starter.lua
-- Change this file or starter.cl and save: the window follows.
local kiln = require "kiln"
local program = kiln.program "starter.cl"

-- Each parameter gets a slider.
local zoom = kiln.param("zoom", 3.0, { min = 0.5, max = 12, log = true })
local warp = kiln.param("warp", 0.7, { min = 0, max = 1.5 })

-- What is kept survives saves.
local picture = kiln.keep("picture", kiln.buffer, "float4", 640, 440)

kiln.frame(function(frame)
   -- The first item is the range: one work-item for each element of the picture.
   program.paint {
      picture,
      out = picture,
      time = frame.time,
      mouse = frame.mouse,
      zoom = zoom.value,
      warp = warp.value,
   }
   kiln.show(picture)
end)
