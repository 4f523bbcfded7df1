-- `kiln.expect`, which makes a script a test.
local check = require "kiln.core.check"
local difference = require "kiln.tools.difference"
local elements = require "kiln.tools.elements"
local errors = require "kiln.core.errors"
local host_arrays = require "kiln.core.host_array"
local native = require "kiln.native"
local text = require "kiln.core.text"
local transfer = require "kiln.core.transfer"
local values = require "kiln.core.values"

local WHO = "kiln.expect"

---@param memory kiln.Memory
---@param count integer
local function check_count(memory, count)
   if count ~= #memory then
      local has = text.count(#memory, "element")
      errors.raise("%s: the %s has %s, but the reference %d", WHO, getmetatable(memory), has, count)
   end
end

---@param memory kiln.Memory
---@param reference function
---@return fun(first: integer, count: integer): string
local function from_function(memory, reference)
   local shape, element = memory.shape, memory.type
   local width, height = shape[1], shape[2] or 1
   return function(first, count)
      local list = {}
      for index = first, first + count - 1 do
         local row = index // width
         if #shape == 1 then
            list[index - first + 1] = reference(index)
         else
            list[index - first + 1] =
               reference(index % width, row % height, shape[3] and row // height)
         end
      end
      local bytes = native.type.pack(element, list, count)
      for i = 1, bytes and 0 or count do
         local place = table.concat(elements.coordinates(shape, first + i - 1), ", ")
         values.pack_one(("%s: the function's result for %s"):format(WHO, place), element, list[i])
      end
      return bytes --[[@as string]]
   end
end

---@param memory kiln.Memory
---@param reference any
---@return kiln.Comparand
local function read_reference(memory, reference)
   local kind = errors.kind_of(reference)
   if kind == "function" then
      return from_function(memory, reference)
   elseif kind == "number" then
      local bytes = values.pack_fill(WHO, memory.type, reference)
      return function(_, count)
         return bytes:rep(count)
      end
   elseif kind == "table" then
      check_count(memory, #reference)
      return host_arrays.to_bytes(WHO, memory.type, reference)
   end
   check_count(memory, #reference)
   transfer.check_unmapped(WHO, reference)
   local held = reference.type
   if held.size ~= memory.type.size or not native.type.reads_as(held, memory.type) then
      errors.raise(
         "%s: the %s holds %s, but the reference %s; give the reference as :read() returns it",
         WHO,
         getmetatable(memory),
         memory.type.name,
         held.name
      )
   end
   return reference
end

---@param memory any
---@param reference any
---@param tolerance any
---@return { absolute: number, relative: number, ulp: number }
return function(memory, reference, tolerance)
   check.kind(WHO, "the first argument", memory, "buffer|image")
   check.kind(WHO, "the reference", reference, "buffer|image|table|function|number")
   transfer.check_unmapped(WHO, memory)
   local options = { tolerance = difference.tolerance(tolerance, WHO) }
   local found = difference.between(memory, read_reference(memory, reference), options)
   if found.count > 0 then
      local is_rounding = tolerance == nil and found.ulp > 0 and found.relative < 1e-3
      local hint = is_rounding and "; to allow for rounding, give a tolerance such as 1e-5" or ""
      errors.raise("%s: %s%s", WHO, difference.describe(found, "element "), hint)
   end
   return { absolute = found.absolute, relative = found.relative, ulp = found.ulp }
end
