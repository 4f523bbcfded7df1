-- The part of a buffer or image that a transfer touches.
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local object = require "kiln.cl.object"
local text = require "kiln.util.text"

local region = {}

---@class kiln.Region
---@field memory kiln.Memory
---@field origin integer[]
---@field size integer[]
---@field count integer
---@field flat boolean  A contiguous range of a buffer's elements, whatever its shape.

---@param sizes integer[]
---@return integer
function region.volume(sizes)
   local count = 1
   for axis = 1, #sizes do
      count = count * sizes[axis]
   end
   return count
end

---The same for sizes that are not yet checked: as a float, which cannot wrap around.
---@param sizes integer[]
---@return number
function region.unchecked_volume(sizes)
   local count = 1.0
   for axis = 1, #sizes do
      count = sizes[axis] == 0 and 0.0 or count * sizes[axis] -- Infinity times 0 would be NaN.
   end
   return count
end

---@param count integer
---@return integer # The bits that the indices below it need.
function region.bits_for(count)
   local bits = 0
   while 1 << bits < count do
      bits = bits + 1
   end
   return bits
end

---@param noun string
---@return string # A host array is indexed without a call to OpenCL, so it has no status.
local function bounds_status(noun)
   return noun == "array" and "" or " (CL_INVALID_VALUE)"
end

---@param who string
---@param noun string
---@param length integer
---@param first any
---@param count any  Nil for the rest.
---@return integer first
---@return integer count
function region.check_run(who, noun, length, first, count)
   first = first == nil and 0 or check.whole(who, "the first index", first, 0)
   count = count == nil and math.max(length - first, 0) or check.whole(who, "the count", count, 0)
   if first > length or count > length - first then
      errors.raise(
         "%s: %s from index %d would go past the end: the %s has %s",
         who,
         text.count(count, "element"),
         first,
         noun,
         text.count(length, "element") .. bounds_status(noun)
      )
   end
   return first, count
end

---@param who string
---@param noun string
---@param length integer
---@param index any
---@return integer
function region.check_index(who, noun, length, index)
   local whole = math.type(index) and math.tointeger(index)
   if not whole then
      check.refuse(who, "the index", "a whole number", index)
   elseif whole < 0 or whole >= length then
      local valid = length > 0 and (", indexed 0 to %d"):format(length - 1) or ""
      local has = text.count(length, "element") .. valid .. bounds_status(noun)
      errors.raise("%s: index %d is out of range: the %s has %s", who, whole, noun, has)
   end
   return whole --[[@as integer]]
end

---@param who string
---@param what string
---@param given any
---@param axes integer
---@return integer[]
local function check_axes(who, what, given, axes)
   if type(given) ~= "table" or rawlen(given) ~= axes then
      check.refuse(who, what, ("a sequence of %s"):format(text.count(axes, "number")), given)
   end
   local sizes = {}
   for axis = 1, axes do
      sizes[axis] = check.whole(who, ("%s[%d]"):format(what, axis), rawget(given, axis), 0)
   end
   return sizes
end

---@param who string
---@param memory kiln.Memory
---@param origin any  Nil for all zeros.
---@param size any  Nil for the rest.
---@param noun string?  For messages, in place of the class.
---@return kiln.Region
function region.box(who, memory, origin, size, noun)
   local state = object.state(memory)
   local shape, rest = state.shape, {}
   origin = check_axes(who, "origin", origin or { table.unpack({ 0, 0, 0 }, 1, #shape) }, #shape)
   for axis = 1, #shape do
      rest[axis] = math.max(shape[axis] - origin[axis], 0)
   end
   size = size and check_axes(who, "size", size, #shape) or rest
   for axis = 1, #shape do
      if origin[axis] > shape[axis] or size[axis] > rest[axis] then
         errors.raise(
            "%s: a region of %s at (%s) would go past the edge: the %s is %s (CL_INVALID_VALUE)",
            who,
            text.shape(size),
            table.concat(origin, ", "),
            noun or state.class,
            text.shape(shape)
         )
      end
   end
   return {
      memory = memory,
      origin = origin,
      size = size,
      count = region.volume(size),
      flat = false,
   }
end

---@param who string
---@param memory kiln.Memory
---@param first any
---@param count any
---@param noun string?  For messages, in place of the class.
---@return kiln.Region
function region.run(who, memory, first, count, noun)
   local state = object.state(memory)
   first, count = region.check_run(who, noun or state.class, state.count, first, count)
   local is_buffer = state.class == "buffer"
   if is_buffer or #state.shape == 1 then
      return {
         memory = memory,
         origin = { first },
         size = { count },
         count = count,
         flat = is_buffer,
      }
   elseif count ~= state.count then
      errors.raise(
         "%s: the %s has %s, but got %d; for a part of it give origin and size",
         who,
         noun or "image",
         text.count(state.count, "pixel"),
         count
      )
   end
   return region.box(who, memory)
end

---The region that a method's options describe.
---@param who string
---@param memory kiln.Memory
---@param options table
---@param count integer?  How many elements there are to move, if that is known.
---@return kiln.Region
function region.from_options(who, memory, options, count)
   if not options.origin and not options.size then
      return region.run(who, memory, options.first, options.count or count)
   elseif options.first or options.count then
      errors.raise("%s: give first and count, or origin and size, but not both", who)
   end
   return region.box(who, memory, options.origin, options.size)
end

---One element, by its index or by one coordinate for each axis.
---@param who string
---@param memory kiln.Memory
---@param coordinates { n: integer }
---@return kiln.Region
function region.element(who, memory, coordinates)
   local state = object.state(memory)
   local shape, origin, size = state.shape, {}, {}
   if coordinates.n <= 1 then
      local index = region.check_index(who, state.class, state.count, coordinates[1])
      if state.class == "buffer" then
         return region.run(who, memory, index, 1)
      end
      for axis, length in ipairs(shape) do
         origin[axis], size[axis], index = index % length, 1, index // length
      end
      return region.box(who, memory, origin, size)
   elseif coordinates.n ~= #shape then
      errors.raise(
         "%s: got %d coordinates, but the %s is %s",
         who,
         coordinates.n,
         state.class,
         text.shape(shape)
      )
   end
   for axis, length in ipairs(shape) do
      local line = ("%s's %s axis"):format(state.class, ("xyz"):sub(axis, axis))
      origin[axis], size[axis] = region.check_index(who, line, length, coordinates[axis]), 1
   end
   return region.box(who, memory, origin, size)
end

return region
