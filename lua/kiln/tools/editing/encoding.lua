-- A file's bytes as lines and back again, with nothing lost.
local encoding = {}

---@alias kiln.Encoding "utf-8"|"utf-8-bom"|"utf-16le"|"utf-16be"

local BREAKS = { n = "\n", w = "\r\n", r = "\r" }
local MARKS =
   { ["utf-8-bom"] = "\xEF\xBB\xBF", ["utf-16le"] = "\xFF\xFE", ["utf-16be"] = "\xFE\xFF" }
local UNITS = { ["utf-16le"] = "<I2", ["utf-16be"] = ">I2" }

---@param text string
---@return string[] lines
---@return string[] endings  A letter each. The last line has one too, for lines split off it.
function encoding.split(text)
   local lines, endings = {}, {}
   local at = 1
   for stop in text:gmatch "()[\r\n]" do
      ---@cast stop -string, +integer
      if stop >= at then
         local ending = text:byte(stop) == 10 and "n" or text:byte(stop + 1) == 10 and "w" or "r"
         lines[#lines + 1], endings[#lines + 1] = text:sub(at, stop - 1), ending
         at = stop + #BREAKS[ending]
      end
   end
   lines[#lines + 1], endings[#lines + 1] = text:sub(at), endings[#lines] or "n"
   return lines, endings
end

---@param lines string[]
---@param endings string[]
---@return string
function encoding.join(lines, endings)
   local parts = {}
   for i, line in ipairs(lines) do
      parts[2 * i - 1], parts[2 * i] = line, BREAKS[endings[i]]
   end
   return table.concat(parts, "", 1, #parts - 1)
end

---@param text string
---@param name kiln.Encoding
---@return string? # Nil if the text has bytes that UTF-16 cannot hold.
function encoding.encode(text, name)
   local unit = UNITS[name]
   if not unit then
      return (MARKS[name] or "") .. text
   elseif not utf8.len(text, 1, -1, true) then
      return nil
   end
   local parts = { MARKS[name] }
   for _, point in utf8.codes(text, true) do
      local is_pair = point > 0xFFFF
      parts[#parts + 1] = is_pair and unit:pack(0xD800 + (point - 0x10000 >> 10 & 0x3FF)) or nil
      parts[#parts + 1] = unit:pack(is_pair and 0xDC00 + (point & 0x3FF) or point)
   end
   return table.concat(parts)
end

---@param bytes string
---@param unit string
---@return string
local function from_utf16(bytes, unit)
   local units = bytes:gsub("..", function(pair)
      return utf8.char((unit:unpack(pair)))
   end)
   return (
      units:gsub("\xED[\xA0-\xAF].\xED[\xB0-\xBF].", function(pair)
         local high, low = utf8.codepoint(pair, 1, -1, true)
         return utf8.char(0x10000 + (high & 0x3FF) * 0x400 + (low & 0x3FF))
      end)
   )
end

---@param bytes string
---@return string? text  Nil if they are not text, or could not be written back as they are.
---@return kiln.Encoding
function encoding.decode(bytes)
   local text, name = bytes, "utf-8"
   for candidate, mark in pairs(MARKS) do
      if bytes:sub(1, #mark) == mark then
         text, name = bytes:sub(#mark + 1), candidate
      end
   end
   text = UNITS[name] and from_utf16(text, UNITS[name]) or text
   local is_text = not text:find("\0", 1, true) and encoding.encode(text, name) == bytes
   return is_text and text or nil, name
end

return encoding
