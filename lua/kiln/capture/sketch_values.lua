-- The values that a saved sketch passes to its kernels, as Lua source. A number or a vector becomes a
-- parameter, unless its name has other values in other launches.
local elements = require "kiln.cl.elements"
local literals = require "kiln.capture.lua_literals"
local types = require "kiln.cl.types"

---@class kiln.SketchValues
---@field names string[]  In the order of their first use.
---@field by_name table<string, { literal: string, is_integer: boolean }|false>  False for no parameter.
local SketchValues = {}
SketchValues.__index = SketchValues

---@return kiln.SketchValues
function SketchValues.new()
   return setmetatable({ names = {}, by_name = {} }, SketchValues)
end

---@param fields kiln.TypeField[]
---@param value table
---@return kiln.TypeField? # Of a union, one member that has all of its bytes, and is no NaN.
local function member_of_union(fields, value)
   local best
   for _, field in ipairs(fields) do
      local gain = best and field.type.size - best.type.size or 1
      if field.offset > 0 then
         return nil
      elseif
         value[field.name] ~= nil
         and (gain > 0 or gain == 0 and value[best.name] ~= value[best.name])
      then
         best = field
      end
   end
   return best
end

---@param declared kiln.Type
---@param value any
---@return any # The same to the kernel, but 0.1 for the float that is 0.10000000149011612.
local function shorten(declared, value)
   local state, short = types.state(declared), {}
   if type(value) ~= "table" then
      local is_real = math.type(value) == "float" and state.scalar and types.is_real(state.scalar)
      local number = is_real and value ~= 0 and tonumber(elements.format(state.scalar, value))
      return number and number + 0.0 or value
   end
   local member = state.fields and member_of_union(state.fields, value)
   for _, field in ipairs(member and { member } or state.fields or {}) do
      short[field.name] = shorten(field.type, value[field.name])
   end
   for i, item in ipairs(value) do
      short[i] = shorten(state.element or declared, item)
   end
   return short
end

---@param value any
---@return boolean
local function has_control(value)
   for _, number in ipairs(type(value) == "table" and value or { value }) do
      if not math.type(number) or number - number ~= 0 then
         return false
      end
   end
   return true
end

---@param parameter kiln.ParameterState
---@param value any
---@return string literal
function SketchValues:add(parameter, value)
   local name, scalar = parameter.name, parameter.type.scalar
   local literal, known = literals.value(shorten(parameter.type, value)), self.by_name[name]
   local is_huge = scalar == "ulong" and math.type(value) == "integer" and value < 0
   literal = is_huge and ("0x%X"):format(value) or literal -- Lua holds it as a negative number.
   local entry = scalar ~= nil
      and not is_huge
      and has_control(value)
      and { literal = literal, is_integer = not types.is_real(scalar) }
   if known == nil then
      self.names[#self.names + 1], self.by_name[name] = name, entry
   elseif not (known and entry and known.literal == literal) then
      self.by_name[name] = false
   end
   return literal
end

---Call this and the next two once all values have been added.
---@param name string
---@param literal string
---@return string
function SketchValues:expression(name, literal)
   return self.by_name[name] and ("params%s.value"):format(literals.index(name)) or literal
end

---@return string[]
function SketchValues:declarations()
   local lines = {}
   for _, name in ipairs(self.names) do
      local entry = self.by_name[name]
      lines[#lines + 1] = entry
            and ("params%s = kiln.param(%s, %s%s)"):format(
               literals.index(name),
               literals.value(name),
               entry.literal,
               entry.is_integer and ", { integer = true }" or ""
            )
         or nil
   end
   return lines
end

---@return string[] # "radius = 3" for each parameter.
function SketchValues:fields()
   local parts = {}
   for _, name in ipairs(self.names) do
      local entry = self.by_name[name]
      parts[#parts + 1] = entry and ("%s = %s"):format(literals.key(name), entry.literal) or nil
   end
   return parts
end

return SketchValues
