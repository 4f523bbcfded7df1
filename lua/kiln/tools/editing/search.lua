-- Finding and replacing plain text within lines.
local characters = require "kiln.tools.editing.characters"

---@class kiln.Search
---@field text string
---@field replacement string
---@field matches_case boolean
---@field is_whole_word boolean
---@field folded { [integer]: string, document: kiln.Document, changes: integer }?  Lines in lower case.
local Search = {}
Search.__index = Search

---@return kiln.Search
function Search.new()
   local self = { text = "", replacement = "", matches_case = false, is_whole_word = false }
   return setmetatable(self, Search)
end

local NONE = {}

---@param line string
---@return integer[] # The columns at which matches start.
function Search:in_line(line)
   local text = self.text
   if not self.matches_case then
      line, text = line:lower(), text:lower()
   end
   local found, at = NONE, text ~= "" and line:find(text, 1, true)
   while at do
      local neighbours = self.is_whole_word
         and line:sub(at - 1, at - 1) .. line:sub(at + #text, at + #text)
      local is_match = not (neighbours and neighbours:find(characters.WORD))
      if is_match then
         found = found == NONE and {} or found
         found[#found + 1] = at
      end
      at = line:find(text, at + (is_match and #text or 1), true)
   end
   return found
end

---The lines as they are compared. Each key typed into a search would otherwise fold them all again.
---@param document kiln.Document
---@return string[]
function Search:lines_of(document)
   local folded = self.folded
   if self.matches_case then
      return document.lines
   elseif not folded or folded.document ~= document or folded.changes ~= document.changes then
      folded = setmetatable({ document = document, changes = document.changes }, {
         __index = function(lines, number)
            lines[number] = document.lines[number]:lower()
            return lines[number]
         end,
      })
      self.folded = folded
   end
   return folded
end

---Selects a match, going round the end of the document if need be.
---@param document kiln.Document
---@param way 1|0|-1  With 0, one that starts where the selection does will do.
---@return boolean is_found
function Search:go(document, way)
   local start, column = document:range()
   local step, count = way < 0 and -1 or 1, #document.lines
   local least = way ~= 0 and (way < 0 or document:has_selection()) and 1 or 0
   local lines, text = self:lines_of(document), self.matches_case and self.text or self.text:lower()
   local find = string.find
   for distance = 0, self.text ~= "" and count or -1 do
      local line = (start - 1 + distance * step) % count + 1
      if find(lines[line], text, 1, true) then
         local found = self:in_line(document.lines[line])
         for i = step > 0 and 1 or #found, step > 0 and #found or 1, step do
            if distance > 0 or (found[i] - column) * step >= least then
               document:move_to(line, found[i])
               document:move_to(line, found[i] + #text, true)
               return true
            end
         end
      end
   end
   return false
end

---Replaces the selection if it is a match, and goes on to the next.
---@param document kiln.Document
---@return boolean is_found
function Search:replace(document)
   local line, column, last, after = document:range()
   for _, at in ipairs(self:in_line(document.lines[line])) do
      if at == column and last == line and after == at + #self.text then
         document:begin()
         document:insert(self.replacement)
      end
   end
   return self:go(document, 0)
end

---@param document kiln.Document
---@return integer count
function Search:replace_all(document)
   local lines, count = {}, 0
   for i, line in ipairs(document.lines) do
      local parts, copied = {}, 1
      for _, at in ipairs(self:in_line(line)) do
         parts[#parts + 1], copied, count = line:sub(copied, at - 1), at + #self.text, count + 1
      end
      parts[#parts + 1] = line:sub(copied)
      lines[i] = table.concat(parts, self.replacement)
   end
   document:assign(lines, document.endings)
   return count
end

return Search
