-- A source line under a message, with a caret if the column is known.
local text = require "kiln.core.text"

local excerpt = {}

local MAX_WIDTH = 160

---@param content string
---@return string
local function printable(content)
   return (text.to_utf8(content):gsub("\t", "    "):gsub("%c", " "))
end

---@param number integer
---@param content string
---@param column integer?  In bytes, from 1.
---@return string
function excerpt.format(number, content, column)
   local line = printable(content)
   local before = column and utf8.len(printable(content:sub(1, column - 1))) or 0
   if utf8.len(line) > MAX_WIDTH then
      local skipped = math.min(math.max(0, before - MAX_WIDTH // 2), utf8.len(line))
      local last = utf8.offset(line, skipped + MAX_WIDTH)
      line = line:sub(utf8.offset(line, skipped + 1), last and last - 1)
      before = before - skipped
   end
   local gutter = ("%5d | "):format(number)
   local caret = column and ("\n%s| %s^"):format((" "):rep(#gutter - 2), (" "):rep(before))
   return gutter .. line .. (caret or "")
end

return excerpt
