-- Picture files, as images or 2D buffers.
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local host_arrays = require "kiln.cl.host_array"
local image_formats = require "kiln.cl.image_formats"
local images = require "kiln.cl.image"
local inputs = require "kiln.formats.input"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local region = require "kiln.cl.region"
local staged_transfer = require "kiln.formats.staged_transfer"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

local picture = {}

picture.LOAD_OPTIONS = { format = "string", type = "string|type" }
picture.SAVE_OPTIONS =
   { png = { bits = "number" }, tiff = { bits = "number" }, jpeg = { quality = "number" } }

local MAX_BYTES = 1 << 30
local DEFAULT_QUALITY = 95
local HAS_ALPHA = { png = true, tiff = true, exr = true }
local FIXED_BITS = { jpeg = 8, hdr = 32, exr = 32 }
local NATURAL_FORMATS = { [8] = "rgba8", [16] = "rgba16", [32] = "rgba32f" }

---@class kiln.PixelLayout
---@field scalar string
---@field size integer
---@field channels string  A letter for each component: r, g, b, a, l for grey, or x for none.
---@field full integer  The value of full intensity.

local BUFFER_CHANNELS = { "l", "rg", "rgb", "rgba" }
local IMAGE_CHANNELS =
   { r = "l", rx = "lx", ra = "la", intensity = "l", luminance = "l", depth = "l" }

---@param who string
---@param state kiln.MemoryState
---@param bits integer  The file's sample depth. Integers of 32 bits or more hold its samples unscaled.
---@return kiln.PixelLayout
local function pixel_layout(who, state, bits)
   local format = state.format and image_formats.parse(state.format)
   local scalar, channels = state.type.scalar, BUFFER_CHANNELS[state.type.lanes]
   if format then
      scalar, channels =
         format.scalar, IMAGE_CHANNELS[format.channels] or format.channels:match "^s?(.*)"
      if #channels ~= format.lanes then
         errors.raise(
            '%s: the packed format %s cannot be converted; use "rgba8"',
            who,
            state.format
         )
      end
   elseif not channels then
      errors.raise(
         '%s: a pixel is one to four numbers, such as "uchar4", but not %s',
         who,
         state.type.name
      )
   end
   local full = types.white(scalar) or bits == 16 and 65535 or 255
   return { scalar = scalar, size = state.type.size, channels = channels, full = full }
end

---@param input kiln.Input
---@param options table
---@return kiln.Memory
function picture.load(input, options)
   local who = input.who
   if options.format and options.type then
      errors.raise("%s: give a format for an image or a type for a buffer, but not both", who)
   end
   inputs.check_size(input, "a picture")
   local content <close> = host_arrays.scratch(who, input.size)
   errors.check(who, native.file.read_into(input.file, 0, input.size, content))
   local info = errors.check(who, native.picture.inspect(content))
   local shape, format = { info.width, info.height }, options.format or NATURAL_FORMATS[info.bits]
   local state = options.type
         and staged_transfer.describe(input, types.check(who, options.type), shape)
      or images.describe(who, input.context, format, "image2d_t", shape)
   local layout = pixel_layout(who, state, info.bits)

   local in_place = staged_transfer.maps_in_place(input.context.device)
   return staged_transfer.create(who, state, in_place, function(made)
      staged_transfer.whole(who, "write", made, function(pixels)
         errors.check(who, native.picture.decode(content, pixels, layout))
      end)
   end)
end

---@param who string
---@param source kiln.Memory
local function check_is_picture(who, source)
   local shape, is_buffer = source.shape, object.state(source).class == "buffer"
   if #shape == 1 and is_buffer and #source > 0 then
      errors.raise(
         '%s: a picture needs a width and a height; give the buffer a shape with :as("%s", width, height)',
         who,
         source.type.name
      )
   elseif #shape ~= 2 or #source == 0 then
      errors.raise(
         "%s: a picture needs a width and a height, but this is %s; save a .npy file",
         who,
         text.shape(shape)
      )
   end
end

---@param output kiln.OutputFile
---@param source kiln.Memory
---@param options table
---@return integer
local function sample_bits(output, source, options)
   local bits, has_floats = options.bits, output.kind == "tiff"
   if bits and bits ~= 8 and bits ~= 16 and not (bits == 32 and has_floats) then
      check.refuse(output.who, "option 'bits'", has_floats and "8, 16 or 32" or "8 or 16", bits)
   end
   local scalar = (source.type.element or source.type).scalar
   return FIXED_BITS[output.kind]
      or bits and math.tointeger(bits)
      or has_floats and types.is_real(scalar or "") and 32
      or (scalar == "ushort" or scalar == "short") and 16
      or 8
end

---@param output kiln.OutputFile
---@param source kiln.Memory
---@param options table
function picture.save(output, source, options)
   local who = output.who
   check_is_picture(who, source)
   local bits, quality = sample_bits(output, source, options), options.quality or DEFAULT_QUALITY
   if not math.tointeger(quality) or quality < 1 or quality > 100 then
      check.refuse(who, "option 'quality'", "a whole number from 1 to 100", quality)
   end
   local layout = pixel_layout(who, object.state(source), bits)
   local channels = layout.channels == "a" and "a"
      or (layout.channels:find "l" and "l" or "rgb")
         .. (HAS_ALPHA[output.kind] and layout.channels:match "a" or "")
   if region.unchecked_volume { #source, #channels, bits // 8 } > MAX_BYTES then
      errors.raise(
         "%s: %s pixels exceed the limit of 1 GiB; save a .npy file",
         who,
         text.shape(source.shape)
      )
   end

   local request = { kind = output.kind, width = source.width, height = source.height, bits = bits }
   -- libjpeg skips alpha faster than it could be removed.
   request.channels = output.kind == "jpeg" and channels == "rgb" and "rgba" or channels
   request.quality = quality
   staged_transfer.whole(who, "read", source, function(pixels)
      errors.check(who, native.picture.append(pixels, layout, request, output.file))
   end)
end

return picture
