-- The values of a trace: their parts, their text, and the names of the memory that they point to.
local columns = require "kiln.cl.columns"
local elements = require "kiln.cl.elements"
local native = require "kiln.native"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

local values = {}

---@class kiln.Value
---@field type kiln.ValueType
---@field bytes string
---@field mask string?  A zero for each byte that has never been written.
---@field program kiln.TracedProgram  Whose objects a pointer names.
---@field remark string?  Is shown after it.

---@class kiln.ValueStyle
---@field events kiln.Events?  Has the addresses of objects, for pointers that come without one.
---@field is_hexadecimal boolean?  For integers.
---@field digits integer?  Of a `float` or a `half`. By default, as many as it takes to read it back.
---@field is_brief boolean?  The digits also limit a `double`.
---@field limit integer?  Of the numbers in the text. Default: 200.

local QUALIFIERS = { const = "", volatile = "", __global = "", __local = "", __constant = "" }
QUALIFIERS.__private, QUALIFIERS.__generic = "", ""

---@param type kiln.ValueType
---@return string
function values.type_name(type)
   if type.pointee then
      local space = (type.space == "private" or type.space == "generic") and "" or type.space .. " "
      return ("%s%s *"):format(space, values.type_name(type.pointee))
   elseif type.is_vector then
      return type.element.scalar .. type.count
   elseif type.element then
      local base, rest = values.type_name(type.element):match "^([^[]*)(.*)"
      return ("%s[%d]%s"):format(base, type.count, rest)
   end
   local name = type.name and type.name:gsub("%s*%(.*", ""):gsub("[%w_]+", QUALIFIERS)
   return name and text.trim(name) or type.scalar or "void"
end

---@param element kiln.ValueType
---@param size integer
---@return kiln.ValueType # An array of that many bytes.
function values.array_type(element, size)
   element = element.size > 0 and element or { scalar = "uchar", size = 1 }
   return { element = element, count = size // element.size, size = size }
end

---@param program kiln.TracedProgram
---@param event kiln.TraceEvent
---@return kiln.Value
function values.of_event(program, event)
   local type = assert(event.site.type)
   if event.site.name and #event.bytes > type.size and not type.pointee then -- As from vstore4.
      type = values.array_type(type, #event.bytes)
   end
   return { type = type, bytes = event.bytes, program = program }
end

---A compiler may take a `double` for a `float`, as under -cl-single-precision-constant.
---@param value kiln.Value
---@return kiln.ValueType
local function actual_type(value)
   local type = value.type
   local is_narrowed = (type.is_vector and type.element or type).scalar == "double"
      and 2 * #value.bytes == type.size
   local float = { scalar = "float", size = 4 }
   return is_narrowed
         and (type.is_vector and {
            element = float,
            count = type.count,
            is_vector = true,
            size = #value.bytes,
         } or float)
      or type
end

---@param type kiln.ValueType
---@return integer
function values.count_parts(type)
   return type.fields and #type.fields or type.count or 0
end

---@param type kiln.ValueType
---@param index integer  From 1.
---@return string name  ".x" or "[2]"; "" for an anonymous struct or union.
---@return kiln.ValueType
---@return integer offset
function values.member(type, index)
   local field = type.fields and type.fields[index]
   if field then
      return field.name:find "^[%w_]+$" and "." .. field.name or "", field.type, field.offset
   end
   local name = type.is_vector and "." .. columns.lane_name(index - 1, type.count)
   return name or ("[%d]"):format(index - 1), assert(type.element), (index - 1) * type.element.size
end

---@param value kiln.Value
---@param type kiln.ValueType
---@param offset integer
---@return kiln.Value
function values.slice(value, type, offset)
   local first, last = offset + 1, offset + type.size
   local mask = value.mask and value.mask:sub(first, last)
   return { type = type, bytes = value.bytes:sub(first, last), mask = mask, program = value.program }
end

---@param value kiln.Value
---@param index integer
---@return kiln.Value
---@return string name
---@return integer offset
function values.part(value, index)
   local name, type, offset = values.member(actual_type(value), index)
   return values.slice(value, type, offset), name, offset
end

---@param value kiln.Value  A scalar.
---@return number? # Nil if it is not known.
function values.number(value)
   local type = actual_type(value)
   if #value.bytes ~= type.size or value.mask and value.mask:find "\0" or not type.scalar then
      return nil
   end
   local scalar = type.scalar == "bool" and "uchar" or type.scalar --[[@as string]]
   return native.type.unpack(types.vector(scalar, 1), value.bytes)[1]
end

---@param value kiln.Value
---@return integer? offset  Of its first NaN.
---@return integer? size
function values.find_nan(value)
   local type = actual_type(value)
   if type.scalar then
      local number = values.number(value)
      return number and number ~= number and 0 or nil, type.size
   end
   -- A union's float may be another member's harmless bits.
   for index = 1, type.is_union and 0 or values.count_parts(type) do
      local part, _, start = values.part(value, index)
      local offset, size = values.find_nan(part)
      if offset then
         return start + offset, size
      end
   end
end

---@param type kiln.ValueType
---@param offset integer
---@param size integer
---@return string # The way to the smallest part that has those bytes, as ".position.x".
---@return integer # The offset in that.
local function path_to(type, offset, size)
   local is_array = type.element and type.element.size > 0
   local first = is_array and offset // type.element.size + 1 or 1
   local last = is_array and math.min(first, type.count) or values.count_parts(type)
   for index = math.max(first, 1), (offset > 0 or size < type.size) and last or 0 do
      local name, part, start = values.member(type, index)
      if start <= offset and offset + size <= start + part.size then
         local rest, inner = path_to(part, offset - start, size)
         return name .. rest, inner
      end
   end
   return "", offset
end

---@param object kiln.TracedObject?
---@param offset integer
---@param size integer
---@param shape integer[]?  Of an image.
---@return string # "particles[3].velocity"
function values.name_place(object, offset, size, shape)
   if not object or not object.name then
      return "memory"
   elseif not object.value_type then
      local pixel = shape and table.concat(elements.coordinates(shape, offset), ", ")
      return object.name .. (pixel and ("(%s)"):format(pixel) or "")
   end
   local type, name = object.value_type, object.name
   if object.is_parameter then
      type = values.array_type(type, 0).element --[[@as kiln.ValueType]]
      name, offset = ("%s[%d]"):format(name, offset // type.size), offset % type.size
   end
   return name .. path_to(type, offset, size)
end

---@param events kiln.Events
---@param type kiln.ValueType
---@param address integer
---@return kiln.TracedObject? # The one that was put there last.
---@return integer offset
local function find_object(events, type, address)
   local found, found_offset, best = nil, 0, 0
   for number, object in ipairs(events.program.objects) do
      local offset, extent =
         address - events:object_field(number, "ADDRESS"), events:object_field(number, "EXTENT")
      local rank = events:object_field(number, "PLACED_AT")
      rank = offset == extent and math.min(rank, 1) or rank * 2 -- Its end may be another's start.
      local is_in_space = object.space == type.space or type.space == "generic"
      if is_in_space and offset >= 0 and offset <= extent and rank > best then
         found, found_offset, best = object, offset, rank
      end
   end
   return found, found_offset
end

---@param value kiln.Value  A pointer.
---@param events kiln.Events?
---@return kiln.TracedObject?
---@return integer offset  The address, if there is no object.
function values.follow(value, events)
   local address, number = string.unpack("i8i8", value.bytes .. ("\0"):rep(16))
   if number > 0 then
      return value.program.objects[number], address
   end
   local object, offset = nil, 0
   if events and (address ~= 0 or value.type.space ~= "global") then
      object, offset = find_object(events, value.type, address)
   end
   return object, object and offset or address
end

---@param value kiln.Value
---@param events kiln.Events?
---@return string # "buffer + 3", "&ray.origin"
local function format_pointer(value, events)
   local object, offset = values.follow(value, events)
   if not object or not object.name or not object.value_type then
      return object and "(unnamed)" or offset == 0 and "NULL" or ("0x%x"):format(offset)
   end
   local type, pointee = object.value_type, assert(value.type.pointee)
   local element = object.is_parameter and values.array_type(type, 0).element
      or not type.is_vector and type.element
   local function sum(name, count)
      return ("%s %s %d"):format(name, count < 0 and "-" or "+", math.abs(count))
   end
   if element and offset % element.size == 0 and pointee.size >= element.size then
      return sum(object.name, offset // element.size)
   end
   local outer = element and object.is_parameter and offset % element.size or offset
   local path, rest =
      path_to(object.is_parameter and element or type, outer, math.max(pointee.size, 1))
   if rest == 0 and (path ~= "" or offset == 0 and not element) then
      return "&" .. values.name_place(object, offset, math.max(pointee.size, 1))
   end
   return sum(("(char *)%s%s"):format(element and "" or "&", object.name), offset)
end

---@param type kiln.ValueType
---@param number number
---@param style kiln.ValueStyle
---@return string
local function format_number(type, number, style)
   if type.scalar == "bool" then
      return tostring(number ~= 0)
   elseif math.type(number) == "integer" and style.is_hexadecimal then
      return ("0x%x"):format(number & ~(-1 << 8 * type.size))
   elseif math.type(number) == "integer" then
      return type.enumerators and type.enumerators[number] or elements.format(type.scalar, number)
   end
   local digits = (type.scalar ~= "double" or style.is_brief) and style.digits
   local written = number ~= number and "nan"
      or digits and ("%." .. digits .. "g"):format(number)
      or style.digits and text.exact_number(number)
      or elements.format(type.scalar, number)
   return (written:gsub("^-?%d+$", "%0.0"))
end

---@param value kiln.Value
---@param style kiln.ValueStyle
---@param budget { left: integer }
---@return string
local function format(value, style, budget)
   local type = actual_type(value)
   if value.mask and not value.mask:find "[^\0]" then
      budget.left = budget.left - 1
      return "<unset>"
   elseif type.pointee or type.scalar then
      local number = values.number(value)
      budget.left = budget.left - 1
      return type.pointee and format_pointer(value, style.events)
         or number and format_number(type, number, style)
         or "<unknown>"
   elseif #value.bytes < type.size or type.size <= 0 then
      return "<unknown>"
   end
   local parts = {}
   for index = 1, values.count_parts(type) do
      if budget.left <= 0 and not type.is_vector then
         parts[index] = "..."
         break
      end
      local part, name = values.part(value, index)
      local label = type.fields and name ~= "" and name:sub(2) .. " = " or ""
      parts[index] = label .. format(part, style, budget)
   end
   return "{" .. table.concat(parts, ", ") .. "}"
end

---@param value kiln.Value
---@param style kiln.ValueStyle?
---@return string
function values.format(value, style)
   local written = format(value, style or {}, { left = style and style.limit or 200 })
   return value.remark and ("%s (%s)"):format(written, value.remark) or written
end

return values
