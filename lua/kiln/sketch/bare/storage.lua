-- Decides the memory for a parameter name: its element type or image format, and its file.
local paths = require "kiln.util.paths"
local types = require "kiln.cl.types"

local storage = {}

---@class kiln.Storage
---@field name string
---@field position integer  Where to report a failure to make it.
---@field is_image boolean
---@field type kiln.Type?  Of a buffer's elements.
---@field format string?  Of an image.
---@field path string?  Of the file that fills it; otherwise it starts as zeros.
---@field size kiln.SizeRule?  Without one it has the picture's size, or an element for each point.
---@field follows string?  It holds what that memory held after the last frame.
---@field copies string?  It is a copy of that memory, made before the first kernel that takes it.

---Indexed by `pixel_classes`. With 32-bit channels, a kernel reads exactly what another wrote.
local FORMATS = { [0] = "rgba32f", "rgba32f", "rgba32i", [4] = "rgba32ui" }

---@param use kiln.ParameterUse
---@param other kiln.ParameterUse
---@param problems kiln.Problems
function storage.conflict(use, other, problems)
   problems:add(
      use.position,
      "'%s' is %s here, but %s in %s() at %s; kernels share it by name, so match the types or rename one",
      use.name,
      use.parameter.declared,
      other.parameter.declared,
      other.kernel,
      problems:place(other.position)
   )
end

---@param a kiln.Type
---@param b kiln.Type
---@return boolean # Whether they differ in name at most.
function storage.same_layout(a, b)
   return types.state(a).layout == types.state(b).layout
end

---@param found kiln.Storage
---@param uses kiln.ParameterUse[]
---@param problems kiln.Problems
local function describe_image(found, uses, problems)
   local classes = 0
   for _, use in ipairs(uses) do
      local parameter = use.parameter
      classes = classes | parameter.pixel_classes
      if not parameter.declared:find "image2d_t$" then
         local message = "'%s' is %s, but without a script an image is an image2d_t"
         return problems:add(use.position, message, found.name, parameter.declared)
      elseif not FORMATS[classes] then
         local message = "'%s' is used with more than one of the suffixes f, i and ui of "
            .. "read_image and write_image, but an image has one format; use one suffix"
         return problems:add(use.position, message, found.name)
      end
   end
   found.format = FORMATS[classes]
end

---@param found kiln.Storage
---@param uses kiln.ParameterUse[]
---@param problems kiln.Problems
local function describe_buffer(found, uses, problems)
   local first
   for _, use in ipairs(uses) do
      local parameter = use.parameter
      first = first or parameter.type and use
      if parameter.kind == "constant" and not (found.path or found.size and found.size.shape) then
         local message = "'%s' gets one element for each pixel, too many for constant memory; "
            .. "declare it global const, give it a // @size, or fill it with // @file"
         problems:add(use.position, message, found.name)
      elseif parameter.type and not storage.same_layout(parameter.type, first.parameter.type) then
         storage.conflict(use, first, problems)
      end
   end
   found.type = first and first.parameter.type
   if not first then
      local message = "'%s' points to void, so its size is unknown; give it an element type"
      problems:add(uses[1].position, message, found.name)
   end
end

---@param uses kiln.ParameterUse[]  All images, or all pointers.
---@param annotation kiln.Annotation?
---@param problems kiln.Problems
---@return kiln.Storage
function storage.describe(uses, annotation, problems)
   local name, is_image = uses[1].name, uses[1].parameter.kind == "image"
   local found = { name = name, position = uses[1].position, is_image = is_image }
   for _, use in ipairs(uses) do
      found.follows, found.copies = found.follows or use.follows, found.copies or use.copies
   end
   found.follows = found.follows or name == "previous" and "out" or nil
   if annotation and annotation.tag == "size" then
      found.size, found.position = annotation.size, annotation.at
   elseif annotation and annotation.tag ~= "file" then
      local message = "@%s is for a scalar or vector, but '%s' is %s"
      problems:add(annotation.at, message, annotation.tag, name, uses[1].parameter.declared)
   elseif annotation and (name == "out" or name == "previous") then
      local message = "'%s' is the picture and cannot come from a file; give the file another name"
      problems:add(annotation.at, message, name)
   elseif annotation then
      found.position = annotation.at
      found.path = paths.join(problems:locate(annotation.at).folder, annotation.path)
   end
   local describe = is_image and describe_image or describe_buffer
   describe(found, uses, problems)
   return found
end

---The image format whose pixels are a buffer's elements.
local PIXELS = { float4 = "rgba32f", float = "r32f", uchar4 = "rgba8" }

---Adjusts the formats so that `out` can be copied into `previous`.
---@param previous kiln.Storage
---@param out kiln.Storage
---@return boolean # False if it cannot be.
function storage.match(previous, out)
   if previous.is_image and out.is_image then
      -- The format is only a guess where a helper function does the reading or the writing.
      local format = out.format == FORMATS[0] and previous.format or out.format
      local fits = previous.format == format or previous.format == FORMATS[0]
      previous.format, out.format = format, format
      return fits
   elseif not previous.is_image and not out.is_image then
      return storage.same_layout(previous.type, out.type)
   end
   local format = PIXELS[types.state(assert(previous.type or out.type)).builtin]
   if out.is_image then
      return format == out.format
   end
   local fits = format ~= nil and previous.format == FORMATS[0]
   previous.format = format
   return fits
end

return storage
