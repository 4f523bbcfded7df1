-- Converts a script's memory to 8-bit RGBA pixels, on the device.
local buffers = require "kiln.cl.buffer"
local check = require "kiln.util.check"
local colormaps = require "kiln.sketch.colormaps"
local errors = require "kiln.util.errors"
local image_formats = require "kiln.cl.image_formats"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local programs = require "kiln.cl.program"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

local present = {}

---How memory becomes colours.
---@class kiln.ColorMapping
---@field channel integer?  From 0; nil to show the channels as a colour.
---@field colormap string?  Nil for a picture restored after a crash, which has its colours already.
---@field range [number, number]?  Nil for the minimum and maximum of the data.

---@param memory kiln.Memory
---@return kiln.Memory # Channels by width by height, as NumPy's pictures load, as width by height.
function present.as_pixels(memory)
   local shape, type = memory.shape, memory.type
   if #shape ~= 3 or shape[1] > 4 or shape[1] == 0 or type.lanes ~= 1 or present.format(memory) then
      return memory
   end
   local pixel = shape[1] == 3 and types.array(type, 3) or types.vector(type.scalar, shape[1])
   return (memory --[[@as kiln.Buffer]]):as(pixel, shape[2], shape[3])
end

---@param pixel kiln.Type
---@return string? scalar
---@return integer? lanes
local function channels_of(pixel)
   local is_packed = pixel.length == 3 and pixel.element.lanes == 1
   return is_packed and pixel.element.scalar or pixel.scalar, is_packed and 3 or pixel.lanes
end

---@param who string
---@param memory kiln.Memory
local function check_showable(who, memory)
   local shape, type = memory.shape, memory.type
   if #shape ~= 2 or memory.width * memory.height == 0 then
      local is_flat_buffer = #shape == 1 and object.state(memory).class == "buffer"
      local remedy = is_flat_buffer
            and ('; give it a shape with :as("%s", width, height)'):format(type.name)
         or ""
      errors.raise(
         "%s: a picture needs a width and a height, but this is %s%s",
         who,
         text.shape(shape),
         remedy
      )
   elseif object.state(memory).class == "image" then
      ---@cast memory kiln.Image
      if memory.kind ~= "image2d_t" then
         errors.raise("%s: an %s cannot be shown; copy it into a 2D image", who, memory.kind)
      end
   elseif (select(2, channels_of(type)) or math.huge) > 4 then
      errors.raise(
         "%s: cannot show %s; have a kernel write one to four numbers for each pixel",
         who,
         type.name
      )
   end
end

---@param memory kiln.Memory
---@return string? # Nil for a buffer.
function present.format(memory)
   return object.state(memory).format
end

---@param memory kiln.Memory
---@return integer channels
---@return number? full  The value of full intensity, if the storage implies one.
function present.channels(memory)
   local format = image_formats.parse(present.format(memory) or "")
   local scalar, lanes = channels_of(memory.type)
   local channels = format and format.is_packed and 3 or lanes --[[@as integer]]
   if format and format.normalized then
      return channels, 1
   end
   return channels, channels > 1 and (types.white(scalar) or 255) or nil
end

---@param who string
---@param range any
---@return [number, number]?
function present.check_range(who, range)
   if range == "auto" then
      return nil
   end
   local low, high = table.unpack(type(range) == "table" and #range == 2 and range or {})
   local are_numbers = math.type(low) and math.type(high)
   if not (are_numbers and math.abs(low) < 3e38 and math.abs(high) < 3e38 and low ~= high) then
      check.refuse(who, "option 'range'", '"auto" or two different numbers, as in { 0, 1 }', range)
   end
   return { low, high }
end

local CHANNELS = { r = 0, g = 1, b = 2, a = 3, x = 0, y = 1, z = 2, w = 3 }

---Checks that `memory` can be shown, and fills in what the options leave out.
---@param memory kiln.Memory
---@param options { colormap: string?, range: any, channel: string? }
---@param who string?
---@return kiln.ColorMapping
function present.color_mapping(memory, options, who)
   who = who or "kiln.show"
   check_showable(who, memory)
   local channels, full = present.channels(memory)
   local channel = options.channel and check.choice(who, "channel", options.channel, CHANNELS)
   if channel and channel >= channels then
      errors.raise(
         "%s: there is no channel '%s' among %s",
         who,
         options.channel,
         text.count(channels, "channel")
      )
   elseif channels == 1 then
      channel = (present.format(memory) or ""):find "^a%d" and 3 or 0
   elseif not channel and (options.colormap or options.range == "auto") then
      errors.raise(
         '%s: a colormap or automatic range needs one number for each pixel; add channel = "x"',
         who
      )
   end
   local is_picture = full and (not channel or channels == 1)
   local colormap = options.colormap or is_picture and "gray" or "viridis"
   check.choice(who, "colormap", colormap, colormaps.STOPS)
   local range = options.range or is_picture and { 0, full } or "auto"
   return { channel = channel, colormap = colormap, range = present.check_range(who, range) }
end

---Returns a copy of `options` with `changes` applied. A change of false removes an option.
---@param options table
---@param changes table
---@return table
function present.merge(options, changes)
   local merged = {}
   for _, source in ipairs { options, changes } do
      for name, value in pairs(source) do
         merged[name] = type(value) == "table" and { table.unpack(value) } or value or nil
      end
   end
   return merged
end

---Caches a resource for each context.
---@generic T
---@param context kiln.Context
---@param key string
---@param make fun(): T
---@return T
local function resource(context, key, make)
   local state = object.state(context)
   state.present = state.present or {}
   state.present[key] = state.present[key] or make()
   return state.present[key]
end

---@param context kiln.Context
---@param name string
---@return kiln.Buffer
function present.colormap(context, name)
   return resource(context, name, function()
      return buffers.new(context, "uint", colormaps.colors(name))
   end)
end

---Whether a canvas's pixels have the context and size of `memory`.
---@param pixels kiln.Memory
---@param memory kiln.Memory
---@return boolean
function present.fits(pixels, memory)
   return object.is_live(pixels)
      and pixels.context == memory.context
      and pixels.width == memory.width
      and pixels.height == memory.height
end

---@param source kiln.Memory
---@param unit number  The factor that normalises a stored value.
---@param is_field boolean
---@param to_image boolean
---@return kiln.Program
local function program_for(source, unit, is_field, to_image)
   local format, scalar, lanes = present.format(source), channels_of(source.type)
   return programs.builtin(source.context, "present.cl", {
      READ_IMAGE = format and "read_image" .. image_formats.parse(format).access,
      SCALAR = not format and scalar,
      LANES = not format and lanes,
      UNIT = ("%af"):format(unit):gsub(",", "."),
      IS_HALF = scalar == "half",
      FIELD = is_field,
      TO_IMAGE = to_image,
   })
end

---The work-group size is fixed: PoCL recompiles for each size, which would make resizing stutter.
---@param kernel kiln.Kernel
---@param width integer
---@param height integer
---@return table
local function range_for(kernel, width, height)
   local limit = kernel.work_group_size
   local group = kernel.context.device.type == "gpu" and limit >= 256 and { 32, 8 }
      or { math.min(64, limit), 1 }
   return { width, height, group = group, pad = true }
end

---@param context kiln.Context
---@return kiln.Buffer # Receives the minimum and maximum for an automatic range.
function present.new_extent(context)
   return buffers.new(context, "int2", 1)
end

---Reads back the automatic range, by the same rules as present.cl.
---@param extent kiln.Buffer
---@return [number, number]
function present.read_extent(extent)
   local range = {}
   for side, bits in ipairs(extent:get(0)) do
      range[side] = string.unpack("f", string.pack("i4", bits < 0 and bits ~ 0x7FFFFFFF or bits))
   end
   if range[1] < range[2] then
      return range
   end
   local value = range[1] == range[2] and range[1] or 0.0 -- No value was finite.
   return { math.min(value, 0.0), math.max(value, 1.0) }
end

local ROWS_PER_ITEM = 32 -- As in present.cl.

local UNITS = { uchar = 1 / 255, ushort = 1 / 65535 }

---A CPU has no texture units, so copying an image to a buffer and reading that is several times
---faster.
---@param source kiln.Memory
---@return kiln.Memory
---@return number unit
local function cheapest_form(source)
   local context, format = source.context, image_formats.parse(present.format(source) or "")
   if not format then
      ---@cast source kiln.Buffer
      return source.type.lanes == 3 and source:as(source.type.scalar .. "4") or source, 1
   end
   local unit = not format.normalized and 1 or UNITS[format.scalar]
   local is_plain = format.channels == ("rgba"):sub(1, format.lanes) and format.lanes ~= 3
   if context.device.type == "gpu" or not unit or not is_plain or format.is_packed then
      return source, 1
   end
   local copies = resource(context, "copies", function()
      return {}
   end)
   local copy = copies[source.type]
   if not copy or copy.width ~= source.width or copy.height ~= source.height then
      copy = buffers.new(context, source.type, source.width, source.height)
      copies[source.type] = copy
   end
   copy:copy_from(source)
   return copy, unit
end

---Whether the bytes are already the final pixels, apart from alpha.
---@param source kiln.Memory
---@param mapping kiln.ColorMapping
---@return boolean
local function is_rgba8(source, mapping)
   local format, type = present.format(source), source.type
   local full = format == "rgba8" and 1
      or (not format or format == "rgba8ui")
         and type.scalar == "uchar"
         and type.lanes == 4
         and 255
   return not mapping.channel
      and mapping.range ~= nil
      and mapping.range[1] == 0
      and mapping.range[2] == full
end

---On a CPU, copying bytes is several times faster than converting them.
---@param source kiln.Memory
---@param target kiln.Buffer
---@return fun() paint
local function prepare_copy(source, target)
   local opaque = programs.builtin(source.context, "opaque.cl").opaque
   return function()
      local is_image = present.format(source) ~= nil
      ---@cast source kiln.Buffer
      local alike <close> = is_image and target:as(source.type) or source:as "uint"
      if is_image then
         alike:copy_from(source)
      end
      local range = { #target, group = math.min(1024, opaque.work_group_size), pad = true }
      opaque(range, is_image and target or alike, target, #target)
   end
end

---Builds the kernels and returns what enqueues them, so that no OpenGL object is acquired during a
---build.
---@param source kiln.Memory
---@param mapping kiln.ColorMapping
---@param extent kiln.Buffer
---@param target kiln.Memory
---@return fun() paint
function present.prepare(source, mapping, extent, target)
   local context, size = source.context, source.shape
   local to_image = native.object.class_of(target) == "image"
   if context.device.type ~= "gpu" and not to_image and is_rgba8(source, mapping) then
      return prepare_copy(source, target --[[@as kiln.Buffer]])
   end
   local unit
   source, unit = cheapest_form(source)
   local program = program_for(source, unit, mapping.channel ~= nil, to_image)
   local colormap = present.colormap(context, mapping.colormap)
   return function()
      local channel, paint, measure = mapping.channel or 0, program.paint, program.measure
      if not mapping.range then
         extent:fill { 0x7FFFFFFF, -0x80000000 }
         local rows = (size[2] - 1) // ROWS_PER_ITEM + 1
         measure(range_for(measure, size[1], rows), source, size, channel, extent)
      end
      local range = mapping.range or { 0, 0 }
      paint(
         range_for(paint, size[1], size[2]),
         source,
         size,
         channel,
         range,
         extent,
         colormap,
         target
      )
   end
end

return present
