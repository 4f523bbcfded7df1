-- A sunlit rotunda, made of one formula:  kiln live raymarch.lua
-- Drag to walk round it, and use the wheel to come closer. There are no triangles: `scene` in
-- raymarch.cl says how far a point is from the nearest surface, and shapes, soft shadows and the
-- shade in corners all follow from that. Try adding a shape to it from <kiln/sdf.h>.
local kiln = require "kiln"
local program = kiln.program "raymarch.cl"

local is_gpu = kiln.device().type == "gpu"
local is_card = is_gpu and not kiln.device().host_unified_memory -- Not an integrated GPU.
local sun_height = kiln.param("sun height", 34.0, { min = 8, max = 85 })
local softness = kiln.param("softness", 0.025, { min = 0.005, max = 0.2, log = true })
local occlusion = kiln.param("occlusion", 1.0, { min = 0, max = 2 })
local melt = kiln.param("melt", 0.45, { min = 0, max = 1.2 })
local rows = kiln.param("rows", is_gpu and 1080 or 288, { min = 9, max = 2160, integer = true })
local samples = kiln.param("samples", is_card and 4 or 1, { min = 1, max = 16, integer = true })

-- A constant pose is where the camera starts. Reading it, below, hands it over to the mouse.
kiln.camera { target = { 0, 1.1, 0 }, yaw = 11, pitch = 9, distance = 5.3, fov = 44 }

-- What is the same for every pixel is worked out once, and goes to the kernel as a struct.
local function world_at(time)
   local up, around = math.rad(sun_height.value), 1.5 + 0.7 * math.sin(0.2 * time)
   local drops = {}
   for i = 1, 3 do
      local turn = 0.5 * time + 2.1 * i
      local reach = 0.85 + 0.3 * math.sin(0.9 * time + 4 * i)
      local lift = 1.45 + 0.55 * math.sin(0.7 * time + 2.6 * i)
      drops[i] = { reach * math.cos(turn), lift, reach * math.sin(turn), 0.2 + 0.06 * i }
   end
   return {
      drops = drops,
      sun = { math.cos(up) * math.sin(around), math.sin(up), math.cos(up) * math.cos(around) },
      melt = melt.value,
      softness = softness.value,
      occlusion = occlusion.value,
   }
end

kiln.frame(function(frame)
   local width, height = math.ceil(rows.value * frame.width / frame.height), rows.value
   local picture = kiln.keep("picture", kiln.buffer, "float4", width, height)
   local camera = kiln.camera()
   local x, y, z = table.unpack(camera.position)
   program.draw {
      picture,
      picture = picture,
      world = world_at(frame.time),
      eye = { x, math.max(y, 0.4), z }, -- Never under the floor.
      right = camera.right,
      up = camera.up,
      forward = camera.forward,
      focal = camera.focal,
      samples = samples.value,
   }
   kiln.show(picture)
end)
