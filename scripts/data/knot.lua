-- Writes the mesh of the sample `jelly`, a tube along a trefoil knot, to the PLY file that it is given.
local RINGS, SIDES, THICKNESS = 180, 14, 0.17

local function along_knot(turn)
   local angle = 2 * math.pi * turn
   local radius = 0.62 + 0.28 * math.cos(3 * angle)
   return { radius * math.cos(2 * angle), radius * math.sin(2 * angle), 0.32 * math.sin(3 * angle) }
end

local function unit_cross(a, b)
   local x, y, z = a[2] * b[3] - a[3] * b[2], a[3] * b[1] - a[1] * b[3], a[1] * b[2] - a[2] * b[1]
   local length = math.sqrt(x * x + y * y + z * z)
   return { x / length, y / length, z / length }
end

local HEADER = [[
ply
format binary_little_endian 1.0
element vertex %d
property float x
property float y
property float z
element face %d
property list uchar ushort vertex_indices
end_header
]]

local file <close> = assert(io.open(arg[1], "wb"))
file:write(HEADER:format(RINGS * SIDES, RINGS * SIDES))
for ring = 0, RINGS - 1 do
   local here, ahead = along_knot(ring / RINGS), along_knot((ring + 0.01) / RINGS)
   local tangent = { ahead[1] - here[1], ahead[2] - here[2], ahead[3] - here[3] }
   local side = unit_cross(tangent, { 0, 0, 1 })
   local up = unit_cross(tangent, side)
   for corner = 0, SIDES - 1 do
      local angle = 2 * math.pi * corner / SIDES
      for axis = 1, 3 do
         local offset = side[axis] * math.cos(angle) + up[axis] * math.sin(angle)
         file:write(string.pack("<f", here[axis] + THICKNESS * offset))
      end
   end
end
for ring = 0, RINGS - 1 do
   local first, second = ring * SIDES, (ring + 1) % RINGS * SIDES
   for corner = 0, SIDES - 1 do
      local after = (corner + 1) % SIDES
      file:write(
         string.pack(
            "<BI2I2I2I2",
            4,
            first + corner,
            first + after,
            second + after,
            second + corner
         )
      )
   end
end
