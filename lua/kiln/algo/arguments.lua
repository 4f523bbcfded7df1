-- Checks the buffers that scripts pass to the algorithms.
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local text = require "kiln.util.text"
local transfer = require "kiln.cl.transfer"
local types = require "kiln.cl.types"
local values = require "kiln.cl.values"

local arguments = {}

arguments.NUMBERS = { "int", "uint", "long", "ulong", "float", "double" }
arguments.SCALARS = { "char", "uchar", "short", "ushort", table.unpack(arguments.NUMBERS) }

---Checks that a value is a buffer that is neither released nor mapped.
---@param who string
---@param what string  Such as "the keys".
---@param value any
---@param context kiln.Context?  The context that it must belong to.
---@return kiln.Buffer
function arguments.buffer(who, what, value, context)
   local class, is_live = native.object.class_of(value)
   if class ~= "buffer" or not is_live then
      check.refuse(who, what == "the buffer" and "the first argument" or what, "a buffer", value)
   end
   transfer.check_unmapped(who, value)
   if context and value.context ~= context then
      errors.raise(
         "%s: %s is in another context than the other buffers; copy it with to:write(from:bytes())",
         who,
         what
      )
   end
   return value
end

---Raises an error for doubles on a device that does not support them.
---@param who string
---@param context kiln.Context
---@param type kiln.Type
function arguments.supported(who, context, type)
   if type.scalar == "double" and (context.device.native_vector_width_double or 0) == 0 then
      errors.raise("%s: %s has no double; use float", who, context.device.name)
   end
end

---Returns the built-in element type of a buffer, with any typedef resolved. It must be in
---`allowed`.
---@param who string
---@param what string
---@param buffer kiln.Buffer
---@param allowed string[]
---@return string
function arguments.element(who, what, buffer, allowed)
   local state = memories.state(buffer)
   local name = types.state(state.type).builtin
   for _, candidate in ipairs(allowed) do
      if name == candidate then
         arguments.supported(who, state.context, state.type)
         return candidate
      end
   end
   return errors.raise(
      "%s: %s must hold %s, but holds %s; use algo.convert, or :as to reinterpret it",
      who,
      what,
      text.list(allowed, "or"),
      types.label(buffer.type)
   )
end

---Checks that a type is a number or a vector, and returns its scalar type and its size in scalars.
---@param who string
---@param what string
---@param context kiln.Context
---@param type kiln.Type
---@return string scalar
---@return integer room  4 for a 3-vector.
function arguments.numbers(who, what, context, type)
   if not type.scalar or type.scalar == "half" then
      local remedy = type.scalar and 'use algo.convert(buffer, "float") first'
         or "pick a field with algo.map first"
      errors.raise(
         "%s: %s must hold numbers or vectors, but holds %s; %s",
         who,
         what,
         types.label(type),
         remedy
      )
   end
   arguments.supported(who, context, type)
   return type.scalar, type.lanes == 3 and 4 or type.lanes --[[@as integer]]
end

---@param scalar string?
---@return boolean
function arguments.is_float(scalar)
   return scalar == "float" or scalar == "double"
end

---Raises an error unless a buffer's elements have the layout of `type`.
---@param who string
---@param what string
---@param buffer kiln.Buffer
---@param other string
---@param type kiln.Type
function arguments.same_type(who, what, buffer, other, type)
   if types.state(buffer.type).layout ~= types.state(type).layout then
      errors.raise(
         "%s: %s must hold %s, like %s, but holds %s",
         who,
         what,
         types.label(type),
         other,
         types.label(buffer.type)
      )
   end
end

---Checks a value against a type, and rounds it to that type.
---@param who string
---@param what string
---@param type kiln.Type
---@param value any  A single number fills all components of a vector.
---@return any # In the form of a kernel argument.
function arguments.value(who, what, type, value)
   return native.type.unpack(type, values.pack_one(who, type, values.spread(type, value), what))[1]
end

---@param who string
---@param what string
---@param buffer kiln.Buffer
---@param other string  The name of the buffer that it must match.
---@param count integer
function arguments.same_length(who, what, buffer, other, count)
   if #buffer ~= count then
      errors.raise(
         "%s: %s must have as many elements as %s, %d, but has %d; use :slice(first, count)",
         who,
         what,
         other,
         count,
         #buffer
      )
   end
end

---@param a kiln.Buffer
---@param b kiln.Buffer
---@return boolean overlap  Whether they share any bytes.
---@return boolean coincide  Whether they also match element for element.
function arguments.overlap(a, b)
   local one, two = memories.state(a), memories.state(b)
   if (one.root or a) ~= (two.root or b) then
      return false, false
   end
   local size, other_size = one.type.size, two.type.size
   local overlap = math.max(one.offset, two.offset)
      < math.min(one.offset + one.count * size, two.offset + two.count * other_size)
   return overlap, overlap and one.offset == two.offset and size == other_size
end

---Raises an error if two buffers share any bytes.
---@param who string
---@param what string
---@param a kiln.Buffer
---@param other string
---@param b kiln.Buffer
function arguments.disjoint(who, what, a, other, b)
   if arguments.overlap(a, b) then
      errors.raise("%s: %s and %s share memory; give each its own buffer", who, what, other)
   end
end

return arguments
