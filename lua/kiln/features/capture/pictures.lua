-- What a captured sketch shows. A buffer has no shape, so that is guessed from the launch's range and
-- its whole-number arguments. A wrong guess changes only the picture.
local SavedSketch = require "kiln.capture.saved_sketch"
local image_formats = require "kiln.cl.image_formats"
local literals = require "kiln.capture.lua_literals"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local types = require "kiln.cl.types"

local pictures = {}

---@alias kiln.ShownArgument { launch: kiln.AppLaunch, index: integer, extent: kiln.Extent }

local MAX_VIEWS, MAX_SIDE, SAMPLE_BYTES = 6, 16384, 1 << 14
local LEAST_COVERED = 0.6 -- Libraries round their allocations up.
local AXIS_NAMES =
   { { "width", "cols", "^w$", "^nx$", "size_?x" }, { "height", "rows", "^h$", "^ny$", "size_?y" } }

---Kernels often take bytes, and cast them.
local CHANNELS, BYTE_CHANNELS = { 1, 2, 3, 4 }, { 1, 2, 3, 4, 8, 12, 16 }

---@param parameter kiln.ParameterState  A pointer.
---@return kiln.Type
function pictures.element_of(parameter)
   return parameter.type or types.vector("uchar", 1)
end

---@param launch kiln.AppLaunch
---@param axis integer
---@param prefix string  Of the buffer's name, as "dst" is of `dst_rows` too.
---@return table<integer, number> # The lengths that a picture's side may have, by how likely they are.
local function find_sides(launch, axis, prefix)
   local sides, range = {}, #launch.range > 1 and launch.range[axis] or nil
   local function add(length, name)
      local score = range ---@type number?
         and (length == range and 0.2 or length < range and 2 * length > range and 0.15 or 0)
      for _, pattern in ipairs(AXIS_NAMES[axis]) do
         score = name:lower():find(pattern) and (name:sub(1, #prefix) == prefix and 0.4 or 0.3)
            or score
      end
      if score and math.type(length) == "integer" and length > 1 and length <= MAX_SIDE then
         sides[length] = math.max(sides[length] or 0, score)
      end
   end
   add(range or 0, "")
   for i, parameter in ipairs(launch.parameters) do
      local value = parameter.kind == "value" and parameter.type.scalar and launch.arguments[i]
      add(type(value) == "table" and value[axis] or value or 0, parameter.name)
   end
   return sides
end

---@param launch kiln.AppLaunch
---@param parameter kiln.ParameterState
---@param count integer  Of its elements.
---@return integer[]? # Channels, width and height. Their product is at most `count`.
local function guess(launch, parameter, count)
   local element, prefix = pictures.element_of(parameter), parameter.name:sub(1, 3)
   local best, best_score, heights = nil, 0, find_sides(launch, 2, prefix)
   local choices = element.lanes == 1 and (element.size == 1 and BYTE_CHANNELS or CHANNELS)
      or (element.lanes or math.huge) <= 4 and { 1 }
   for width, width_score in pairs(find_sides(launch, 1, prefix)) do
      for height, height_score in pairs(heights) do
         for _, channels in ipairs(choices or {}) do
            local covered = channels * width * height / count
            -- The last terms only break ties, the same way in every run.
            local score = covered + width_score + height_score - channels * 1e-3 + width * 1e-9
            if covered <= 1 and covered >= LEAST_COVERED and score > best_score then
               best, best_score = { channels, width, height }, score
            end
         end
      end
   end
   return best
end

---@param shape integer[]
---@return integer[]
local function without_one_channel(shape)
   return { table.unpack(shape, shape[1] == 1 and 2 or 1) }
end

---@param launch kiln.AppLaunch
---@param parameter kiln.ParameterState
---@param count integer
---@return integer[]? # For a buffer that is exactly a picture.
function pictures.exact_shape(launch, parameter, count)
   local shape = guess(launch, parameter, count)
   return shape and shape[1] * shape[2] * shape[3] == count and without_one_channel(shape) or nil
end

---@param folder string
---@param extent kiln.Extent
---@param offset integer  Of the middle of a picture.
---@return number? low  Nil unless the bytes there look like floats.
---@return number? high
local function sample_floats(folder, extent, offset)
   local file <close>, size = native.file.open(paths.join(folder, extent.latest))
   local at = #extent.saved.header + offset // 4 * 4
   local bytes = file and native.file.read(file, at, math.max(0, math.min(SAMPLE_BYTES, size - at)))
      or ""
   local low, high = 0.0, 0.0
   for position = 1, #bytes - 3, 4 do
      local value = string.unpack("f", bytes, position)
      if not (value == 0 or math.abs(value) > 1e-15 and math.abs(value) < 1e15) then
         return nil
      end
      low, high = math.min(low, value), math.max(high, value)
   end
   return low, high
end

---@param shown kiln.ShownArgument
---@param folder string
---@return string? memory  Lua source, if it is a picture.
---@return number[]? range
local function picture_of(shown, folder)
   local view, parameter = shown.launch.arguments[shown.index], shown.launch.parameters[shown.index]
   local layout = view.memory.layout
   if layout.format then
      return image_formats.kind_name(layout.kind) == "image2d_t" and view.memory.variable or nil
   end
   local element = pictures.element_of(parameter)
   local shape = guess(shown.launch, parameter, view.size // element.size)
   if not shape then
      return nil
   end
   local size = shape[1] * shape[2] * shape[3] * element.size
   local low, high = sample_floats(folder, shown.extent, view.offset + size // 2)
   local has_floats = low and low < high
   if element.size == 1 and shape[1] % 4 == 0 and (has_floats or shape[1] > 4) then
      element, shape[1] = types.vector(has_floats and "float" or "int", 1), shape[1] // 4
   end
   local code = SavedSketch.slice_code { memory = view.memory, offset = view.offset, size = size }
   local sizes = table.concat(without_one_channel(shape), ", ")
   if
      code ~= view.memory.variable
      or element ~= view.memory.type
      or sizes ~= table.concat(layout.shape, ", ")
   then
      code = ('%s:as("%s", %s)'):format(code, types.state(element).builtin, sizes)
   end
   local is_color = element.scalar == "float" and shape[1] * element.lanes > 1
   return code,
      is_color and low and high and high - low > 1.5 and { math.floor(low), math.ceil(high) } or nil
end

---@param shown kiln.ShownArgument
---@param folder string
---@return string? statement
local function show(shown, folder)
   local code, range = picture_of(shown, folder)
   local options = { name = shown.extent.saved.name, range = range }
   return code and ("kiln.show(%s, %s)"):format(code, literals.value(options))
end

---@param shown kiln.ShownArgument
---@return string? statement
local function plot(shown)
   local saved = shown.extent.saved
   if not shown.extent.is_output or saved.layout.format or not saved.layout.type.scalar then
      return nil
   end
   local layout, options = saved.layout, { name = saved.name }
   local code = #layout.shape == 1 and layout.type.lanes == saved.type.lanes and saved.variable
      or ('%s:as("%s", %d)'):format(
         saved.variable,
         types.state(layout.type).builtin,
         saved.size // layout.type.size
      )
   return ("kiln.plot(%s, %s)"):format(code, literals.value(options))
end

---Results come first, and those that are no pictures are plotted.
---@param list kiln.ShownArgument[]  In the order of the launches.
---@param folder string  That has the .npy files.
---@return string[]
function pictures.statements(list, folder)
   local lines, is_shown, last = {}, {}, list[#list] and list[#list].launch
   for _, wants in ipairs { "last results", "results", "inputs" } do
      for _, shown in ipairs(list) do
         local extent = shown.extent
         local is_wanted = wants == "inputs"
            or extent.is_output and (wants == "results" or shown.launch == last)
         if is_wanted and not is_shown[extent] and #lines < MAX_VIEWS then
            is_shown[extent], lines[#lines + 1] = true, show(shown, folder) or plot(shown)
         end
      end
   end
   return lines
end

return pictures
