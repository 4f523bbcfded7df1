-- A message that does not fit beside its line is wrapped into extra rows below it. This maps
-- between lines and rows, both counted from 1.
local panels = require "kiln.ui.panels"
local tables = require "kiln.util.tables"

---@class kiln.MessageRows
---@field lines integer[]  Those with extra rows, in order.
---@field extra integer[]  How many extra rows there are down to each of those; 0 at index 0.
---@field texts table<integer, string[]>  By line.
local MessageRows = {}
MessageRows.__index = MessageRows

---@param ui kiln.Ui
---@param document kiln.Document
---@param marks table<integer, kiln.Mark>
---@param grid kiln.TextGrid
---@return kiln.MessageRows
function MessageRows.new(ui, document, marks, grid)
   local self, width = { lines = {}, extra = { [0] = 0 }, texts = {} }, grid.cells * grid.cell
   for line, mark in pairs(marks) do
      -- Watched values change in every frame, and the text must not jump with them.
      if mark.kind ~= "value" then
         local used = (document:cell_at(line, #document.lines[line] + 1) + 2) * grid.cell
         if used + ui.painter.measure(grid.message_font, mark.text) > width then
            table.insert(self.lines, line)
            self.texts[line] = panels.wrap(ui, grid.message_font, mark.text, width)
         end
      end
   end
   table.sort(self.lines)
   for i, line in ipairs(self.lines) do
      self.extra[i] = self.extra[i - 1] + #self.texts[line]
   end
   return setmetatable(self, MessageRows)
end

---@param limit number
---@param is_row boolean?  Otherwise `limit` is a line.
---@return integer # How many of `lines` are above it.
function MessageRows:count_above(limit, is_row)
   return tables.count_below(self.lines, limit, is_row and self.extra or nil)
end

---@param line integer
---@return integer
function MessageRows:row_of(line)
   return line + self.extra[self:count_above(line)]
end

---@param row integer
---@return integer # A message's rows belong to its line.
function MessageRows:line_at(row)
   local count = self:count_above(row, true)
   return math.max(row - self.extra[count], self.lines[count] or math.mininteger)
end

return MessageRows
