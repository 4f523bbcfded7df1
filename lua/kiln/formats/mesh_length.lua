-- Finds mesh files that are truncated. assimp would give a part of them, or make up the rest.
local errors = require "kiln.util.errors"
local native = require "kiln.native"

---For each kind of file, whether it is whole. assimp checks glTF itself.
---@type table<string, fun(input: kiln.Input): boolean>
local is_whole = {}

local TAIL_BYTES = 4096

---@param input kiln.Input
---@param position integer
---@param size integer
---@return string
local function read(input, position, size)
   position = math.max(position, 0)
   size = math.min(size, input.size - position)
   return errors.check(input.who, native.file.read(input.file, position, size))
end

---It has no counts, so only a cut within a line shows.
function is_whole.obj(input)
   local tail = read(input, input.size - TAIL_BYTES, TAIL_BYTES)
   local numbers = tail:match "\n[vf]%f[ \t\0]([^\r\n]*)$"
   return not numbers or select(2, numbers:gsub("%S+", "")) >= 3 and not numbers:find "[-/]$"
end

function is_whole.stl(input)
   local start = read(input, 0, 84)
   return #start == 84 and input.size == 84 + 50 * string.unpack("<I4", start, 81)
      or read(input, input.size - TAIL_BYTES, TAIL_BYTES):lower():find "endsolid" ~= nil
end

local PLY_SIZES = { char = 1, short = 2, int = 4, float = 4, double = 8 }

---@param name string  Such as "uchar" or "float32".
---@return integer
local function ply_size(name)
   return PLY_SIZES[name:match "^u?(.*)"] or (tonumber(name:match "%d%d?") or 0) // 8
end

---@class kiln.PlyElement
---@field count number
---@field [integer] { size: integer, length_size: integer? }  Its properties. A list has a length.

---@param header string
---@return kiln.PlyElement[]
local function ply_elements(header)
   local elements = {}
   for line in header:gmatch "[^\r\n]+" do
      local count = line:match "^%s*element%s+%S+%s+(%d+)"
      local length, item = line:match "^%s*property%s+list%s+(%S+)%s+(%S+)"
      item = item or line:match "^%s*property%s+(%S+)"
      if count then
         elements[#elements + 1] = { count = tonumber(count) }
      elseif item and #elements > 0 then
         local property = { size = ply_size(item), length_size = length and ply_size(length) }
         table.insert(elements[#elements], property)
      end
   end
   return elements
end

---@param content string
---@param position number
---@param element kiln.PlyElement
---@param order string  For string.unpack.
---@return number # The position after it.
local function skip_binary(content, position, element, order)
   local lists, fixed = {}, 0
   for _, property in ipairs(element) do
      if (property.length_size or 0) > 0 then
         local format = order .. "I" .. math.min(property.length_size, 4)
         lists[#lists + 1] = { fixed, format, property.size, #content + 1 - property.length_size }
         fixed = 0
      else
         fixed = fixed + property.size
      end
   end
   if #lists == 0 then
      return position + 1.0 * element.count * fixed
   end
   local start = position
   for row = 1, element.count do
      for i = 1, #lists do
         local list = lists[i]
         if position + list[1] > list[4] then
            return math.huge
         end
         local length, after = string.unpack(list[2], content, position + list[1])
         position = after + length * list[3]
      end
      position = position + fixed
      if row == 1 and start + 1.0 * element.count * (position - start) == #content + 1 then
         return #content + 1 -- The usual case: all faces have as many corners as the first.
      end
   end
   return position
end

---@param content string
---@param position number
---@param element kiln.PlyElement
---@return number # The position after it.
local function skip_text(content, position, element)
   local line = position
   for _ = 1, #element > 0 and element.count or 0 do
      if position > #content then
         return math.huge
      end
      line, position = position, (content:find("\n", position, true) or #content) + 1
   end
   if position > #content and line < position then
      local next_word = content:sub(line):gmatch "%S+"
      for _, property in ipairs(element) do
         for _ = 1, property.length_size and (tonumber(next_word() or "") or 1) or 1 do
            if not next_word() then
               return math.huge
            end
         end
      end
   end
   return position
end

function is_whole.ply(input)
   local content = read(input, 0, input.size)
   local stop, position = content:match "()end_header[ \t\r]*\n()"
   if not stop then
      return not content:find "^ply"
   end
   local header = content:sub(1, stop)
   local order = header:find "binary_little" and "<" or header:find "binary_big" and ">"
   for _, element in ipairs(ply_elements(header)) do
      position = order and skip_binary(content, position, element, order)
         or skip_text(content, position, element)
   end
   return position <= #content + 1
end

return is_whole
