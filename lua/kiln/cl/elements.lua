-- Formats elements of a buffer or image as rows of text, without losing precision.
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local stream = require "kiln.cl.stream"
local types = require "kiln.cl.types"
local values = require "kiln.cl.values"

local elements = {}

---@class kiln.ElementRow
---@field index integer  From 0.
---@field place string?  The coordinates, if there is more than one.
---@field cells string[]

---@param type kiln.Type
---@param number number
---@return number? # Nil if it is too large for the type.
local function round_to(type, number)
   local bytes = native.type.pack(type, { number }, 1)
   return bytes and native.type.unpack(type, bytes)[1]
end

---@param type kiln.Type
---@param size number  Positive, and a value of the type.
---@return string digits
---@return integer exponent  Of the first digit.
local function shortest_decimal(type, size)
   for decimals = 0, 16 do
      local mantissa, power = ("%." .. decimals .. "e"):format(size):match "^(.*)e(.*)"
      local nearest, scale = tonumber((mantissa:gsub("%D", ""))), tonumber(power) - decimals
      -- At a power of two the rounding interval is wider above, so the next decimal up may also fit.
      for candidate = nearest, nearest + 1 do
         if
            round_to(type, tonumber(candidate .. "e" .. scale) --[[@as number]]) == size
         then
            local digits = tostring(candidate)
            return digits:gsub("0+$", ""), scale + #digits - 1
         end
      end
   end
   error "17 digits tell any two doubles apart"
end

---@param digits string
---@param exponent integer
---@return string
local function place_point(digits, exponent)
   if exponent < -4 or exponent > 8 then
      return ("%s%s%se%d"):format(
         digits:sub(1, 1),
         #digits > 1 and "." or "",
         digits:sub(2),
         exponent
      )
   elseif exponent < 0 then
      return "0." .. ("0"):rep(-exponent - 1) .. digits
   elseif #digits > exponent + 1 then
      return digits:sub(1, exponent + 1) .. "." .. digits:sub(exponent + 2)
   end
   return digits .. ("0"):rep(exponent + 1 - #digits)
end

---The fewest digits that read back as the same `scalar`. What that cannot hold, such as the mean
---of integers, is written as a double.
---@param scalar string
---@param value number
---@return string
function elements.format(scalar, value)
   if math.type(value) == "integer" and not types.is_real(scalar) then
      return values.format(types.vector(scalar, 1), value)
   elseif value ~= value then
      return "nan"
   end
   local type = types.vector(types.is_real(scalar) and scalar or "double", 1)
   local rounded = round_to(type, value)
   if not rounded then
      return elements.format("double", value)
   end
   local sign, size = (rounded < 0 or 1 / rounded < 0) and "-" or "", math.abs(rounded)
   if size == 0 or size == math.huge then
      return sign .. (size == 0 and "0" or "inf")
   end
   return sign .. place_point(shortest_decimal(type, size))
end

---The text of each column of the element that starts `offset` bytes into `bytes`.
---@param bytes string
---@param offset integer
---@param columns kiln.Column[]
---@return string[]
function elements.cells(bytes, offset, columns)
   local cells = {}
   for i, column in ipairs(columns) do
      local type, start = types.vector(column.scalar, 1), offset + column.offset
      local value = native.type.unpack(type, bytes:sub(start + 1, start + type.size))[1]
      cells[i] = elements.format(column.scalar, value)
   end
   return cells
end

---@param shape integer[]
---@param index integer
---@return integer[]
function elements.coordinates(shape, index)
   local place = {}
   for axis, length in ipairs(shape) do
      place[axis], index = index % length, index // length
   end
   return place
end

---@param memory kiln.Memory
---@param first integer
---@param count integer
---@return string
function elements.read(memory, first, count)
   local state, pieces = memories.state(memory), {}
   if state.class == "buffer" then
      return memory:bytes(first, count)
   end
   while count > 0 do -- An image is read in boxes: here, one for each row.
      local origin = elements.coordinates(state.shape, first)
      local length = math.min(count, state.shape[1] - origin[1])
      local size = { table.unpack({ length, 1, 1 }, 1, #origin) }
      pieces[#pieces + 1] = memory:bytes { origin = origin, size = size }
      first, count = first + length, count - length
   end
   return table.concat(pieces)
end

---Those of the `count` elements from index `first` that exist. Waits for the device.
---@param memory kiln.Memory
---@param columns kiln.Column[]
---@param first integer
---@param count integer
---@return kiln.ElementRow[]
function elements.rows(memory, columns, first, count)
   local start, stop = math.max(first, 0), math.min(first + count, #memory)
   if start >= stop then
      return {}
   end
   local _ <close> = stream.mute()
   local bytes, shape, rows = elements.read(memory, start, stop - start), memory.shape, {}
   for index = start, stop - 1 do
      rows[#rows + 1] = {
         index = index,
         place = #shape > 1 and table.concat(elements.coordinates(shape, index), ", ") or nil,
         cells = elements.cells(bytes, #rows * memory.type.size, columns),
      }
   end
   return rows
end

return elements
