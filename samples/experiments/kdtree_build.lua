-- Builds the kd-tree for kdtree.lua, by the surface area heuristic: a ray that crosses a box
-- enters a part of it about as often as that part's share of the surface.
local LEAF = 3 -- In place of an axis.
local BINS, STEP_COST = 16, 1.5 -- A step down the tree costs this many triangle tests.
local MARGIN = 1e-4 -- A triangle this near a plane goes to both sides, in case of rounding.

-- The axis and place of the cheapest split, or nothing if a leaf is cheaper.
local function best_split(extents, members, low, high)
   local least, best_axis, best_place = #members, nil, nil
   for axis = 1, 3 do
      local start, length = low[axis], high[axis] - low[axis]
      local lows, highs, opened, closed = extents.low[axis], extents.high[axis], {}, {}
      for _, triangle in ipairs(members) do
         local first = math.max(0, (lows[triangle] - start) * BINS // length)
         local last = (highs[triangle] - start) * BINS // length
         opened[first], closed[last] = (opened[first] or 0) + 1, (closed[last] or 0) + 1
      end
      local u, v = axis % 3 + 1, (axis + 1) % 3 + 1
      local width, height = high[u] - low[u], high[v] - low[v]
      local face, rim = width * height, width + height -- Half the surface is face + length * rim.
      local below, above, whole = 0, #members, face + length * rim
      for bin = 1, BINS - 1 do
         below, above = below + (opened[bin - 1] or 0), above - (closed[bin - 1] or 0)
         local part = length * bin / BINS
         local tests = below * (face + part * rim) + above * (face + (length - part) * rim)
         if STEP_COST + tests / whole < least then
            least, best_axis, best_place = STEP_COST + tests / whole, axis, start + part
         end
      end
   end
   return best_axis, best_place
end

local function measure(corners)
   local extents, all = { low = { {}, {}, {} }, high = { {}, {}, {} } }, {}
   local low, high = { math.huge, math.huge, math.huge }, { -math.huge, -math.huge, -math.huge }
   for triangle = 0, #corners // 3 - 1 do
      local a, b, c = table.unpack(corners, 3 * triangle + 1, 3 * triangle + 3)
      for axis = 1, 3 do
         local least = math.min(a[axis], b[axis], c[axis]) - MARGIN
         local greatest = math.max(a[axis], b[axis], c[axis]) + MARGIN
         extents.low[axis][triangle], extents.high[axis][triangle] = least, greatest
         low[axis], high[axis] = math.min(low[axis], least), math.max(high[axis], greatest)
      end
      all[triangle + 1] = triangle
   end
   return extents, all, low, high
end

-- Each three of `corners` are a triangle. Gives the `nodes` (see Node in kdtree.cl), the `lists` of
-- the leaves' triangles, and the corners `low` and `high` of a box round it all.
return function(corners, max_depth)
   local extents, all, root_low, root_high = measure(corners)
   local nodes, lists = { {} }, {}

   local function grow(node, members, low, high, depth)
      local axis, place = best_split(extents, members, low, high)
      if not axis or depth == max_depth then
         node.axis, node.place, node.first, node.count = LEAF, 0, #lists, #members
         table.move(members, 1, #members, #lists + 1, lists)
         return
      end
      local below, above = {}, {}
      for _, triangle in ipairs(members) do
         below[#below + 1] = extents.low[axis][triangle] <= place and triangle or nil
         above[#above + 1] = extents.high[axis][triangle] >= place and triangle or nil
      end
      local first, cut_low, cut_high = #nodes, { table.unpack(low) }, { table.unpack(high) }
      node.axis, node.place, node.first, node.count = axis - 1, place, first, 0
      nodes[first + 1], nodes[first + 2], cut_low[axis], cut_high[axis] = {}, {}, place, place
      grow(nodes[first + 1], below, low, cut_high, depth + 1)
      grow(nodes[first + 2], above, cut_low, high, depth + 1)
   end

   grow(nodes[1], all, root_low, root_high, 0)
   return { nodes = nodes, lists = lists, low = root_low, high = root_high }
end
