-- Work-items by a pixel's coordinates, where a 1D launch covers a 2D picture row by row.
local memories = require "kiln.cl.memory"

local picks = {}

---A pixel in a picture of `width` by `height`. Without those fields, a work-item's global ID.
---@class kiln.Pick
---@field [integer] integer
---@field width integer?
---@field height integer?

---Finds the 2D shape that a 1D launch covers row by row.
---@param launch kiln.CapturedLaunch
---@param pick kiln.Pick
---@return integer? width
---@return integer? height
local function find_rows(launch, pick)
   local shapes, count = { pick.width and { pick.width, pick.height } }, launch.range[1]
   for _, argument in ipairs(launch.arguments) do
      shapes[#shapes + 1] = memories.is_memory(argument) and argument.shape or nil
   end
   local padding = launch.range.group and launch.range.group[1] or 1
   for _, shape in ipairs(#launch.range == 1 and shapes or {}) do
      local spare = #shape == 2 and count - shape[1] * shape[2]
      if spare and spare > -shape[1] and spare < padding then
         return shape[1], shape[2]
      end
   end
end

---@param launch kiln.CapturedLaunch
---@param pick kiln.Pick
---@return integer[]? # Nil if the launch has no such work-item.
function picks.find_item(launch, pick)
   local range, item = launch.range, { pick[1], pick[2] or 0, pick[3] or 0 }
   local width = pick[2] and find_rows(launch, pick)
   if width and pick[1] < width then
      item[1], item[2] = pick[2] * width + pick[1] + range.offset[1], 0
   end
   for axis, id in ipairs(item) do
      local first = range.offset[axis] or 0
      if id < first or id >= first + (range[axis] or 1) or id >> 32 > 0 then
         return nil
      end
   end
   return item
end

---A 1D range that matches no picture is wrapped into a square.
---@param launch kiln.CapturedLaunch
---@param pick kiln.Pick
---@return integer width
---@return integer height
function picks.picture_shape(launch, pick)
   local size, width, height = launch.range, find_rows(launch, pick)
   if width and height then
      return width, height
   end
   width = size[2] and size[1] or math.ceil(math.sqrt(size[1]))
   return width, size[2] or (size[1] + width - 1) // width
end

return picks
