-- Text as lines, with a selection and undo. Every change is a `splice` of whole lines.
local characters = require "kiln.features.editor.text.characters"
local line_endings = require "kiln.features.editor.text.line_endings"

---@alias kiln.Splice { first: integer, count: integer, lines: string[], endings: string[] }

---One undo step: splices to apply from last to first.
---@class kiln.UndoStep
---@field [integer] kiln.Splice
---@field kind string?
---@field selection integer[]
---@field version integer
---@field bytes integer

---@class kiln.Document
---@field lines string[]
---@field endings string[]
---@field line integer  The caret.
---@field column integer
---@field anchor_line integer  The other end of the selection.
---@field anchor_column integer
---@field goal integer?  The cell that vertical cursor moves aim for.
---@field changes integer  Splices so far.
---@field version integer  Identifies the content. Undo restores an earlier version.
---@field undos kiln.UndoStep[]
---@field redos kiln.UndoStep[]
---@field undo_bytes integer
---@field step kiln.UndoStep?  The step that new splices are added to.
---@field kind string?  Of the next step.
---@field listeners fun(splice: kiln.Splice)[]  Called after each splice.
local Document = {}
Document.__index = Document

local MAX_UNDO_BYTES, BYTES_PER_LINE = 128 << 20, 64

---@param text string
---@return kiln.Document
function Document.new(text)
   local self = { changes = 0, version = 0, undos = {}, redos = {}, undo_bytes = 0, listeners = {} }
   self.lines, self.endings = line_endings.split(text)
   setmetatable(self, Document):select(1, 1)
   return self
end

---@return string
function Document:text()
   return line_endings.join(self.lines, self.endings)
end

---@param line integer
---@param column integer
---@return integer line
---@return integer column
function Document:clamp(line, column)
   line = math.max(1, math.min(line, #self.lines))
   local text = self.lines[line]
   return line, characters.start(text, math.max(1, math.min(column, #text + 1)))
end

---@param line integer
---@param column integer
---@param anchor_line integer?
---@param anchor_column integer?
function Document:select(line, column, anchor_line, anchor_column)
   self.line, self.column = self:clamp(line, column)
   self.anchor_line, self.anchor_column = self:clamp(anchor_line or line, anchor_column or column)
   self.goal = nil
end

---Like `select`, but also ends the undo step. For moves that the user makes.
---@param line integer
---@param column integer
---@param extends boolean?
function Document:move_to(line, column, extends)
   self:select(
      line,
      column,
      extends and self.anchor_line or nil,
      extends and self.anchor_column or nil
   )
   self.step = nil
end

---@return integer first_line
---@return integer first_column
---@return integer last_line
---@return integer after_column
function Document:range()
   local a, b, c, d = self.anchor_line, self.anchor_column, self.line, self.column
   if a < c or a == c and b <= d then
      return a, b, c, d
   end
   return c, d, a, b
end

---@return boolean
function Document:has_selection()
   return self.line ~= self.anchor_line or self.column ~= self.anchor_column
end

---@return string # With plain line endings.
function Document:selected()
   local first, from, last, after = self:range()
   local lines = table.move(self.lines, first, last, 1, {})
   lines[#lines] = lines[#lines]:sub(1, after - 1)
   lines[1] = lines[1]:sub(from)
   return table.concat(lines, "\n")
end

---@param line integer
---@param column integer
---@return integer
function Document:cell_at(line, column)
   return characters.cell_at(self.lines[line], column)
end

---@param line integer
---@param cell integer
---@return integer
function Document:column_at(line, cell)
   return characters.column_at(self.lines[line], cell)
end

---@param list string[]
---@param first integer
---@param count integer
---@param items string[]
---@return string[] removed
local function splice_list(list, first, count, items)
   local removed, length = table.move(list, first, first + count - 1, 1, {}), #list
   for i = length + 1, length + #items - count do
      list[i] = "" -- Growing from the far end would turn the list into a hash table.
   end
   if #items ~= count then
      table.move(list, first + count, length + math.max(0, count - #items), first + #items)
   end
   table.move(items, 1, #items, first, list)
   return removed
end

---Changes the text without recording an undo step.
---@param splice kiln.Splice
---@return kiln.Splice inverse
function Document:apply(splice)
   local inverse = {
      first = splice.first,
      count = #splice.lines,
      lines = splice_list(self.lines, splice.first, splice.count, splice.lines),
      endings = splice_list(self.endings, splice.first, splice.count, splice.endings),
   }
   self.changes = self.changes + 1
   self.version = self.changes
   for _, listener in ipairs(self.listeners) do
      listener(splice)
   end
   return inverse
end

---Call before an edit. Edits of one kind that follow each other are undone together.
---@param kind string?
function Document:begin(kind)
   self.step, self.kind = kind and kind == self.kind and self.step or nil, kind
end

---@param kind string?
---@return kiln.UndoStep
function Document:new_step(kind)
   local selection = { self.line, self.column, self.anchor_line, self.anchor_column }
   return { kind = kind, selection = selection, version = self.version, bytes = 0 }
end

---Replaces `count` lines. The caller updates the selection afterwards.
---@param first integer
---@param count integer
---@param lines string[]
---@param endings string[]?  By default those of the lines that were there.
function Document:splice(first, count, lines, endings)
   if not endings then
      endings = {}
      for i = 1, #lines do
         local old = first + (i < #lines and math.min(i, count) or count) - 1
         endings[i] = self.endings[math.max(old, 1)]
      end
   end
   local step = self.step or self:new_step(self.kind)
   self.undos[#self.undos + 1] = not self.step and step or nil
   self.step, self.redos = step, {}
   local inverse = self:apply { first = first, count = count, lines = lines, endings = endings }
   local last = step[#step]
   if last and last.first == first and last.count == count then
      last.count = #lines -- It already holds what these lines were.
      return
   end
   step[#step + 1] = inverse
   local bytes = 0
   for _, line in ipairs(inverse.lines) do
      bytes = bytes + #line + BYTES_PER_LINE
   end
   step.bytes, self.undo_bytes = step.bytes + bytes, self.undo_bytes + bytes
   while self.undo_bytes > MAX_UNDO_BYTES and #self.undos > 1 do
      self.undo_bytes = self.undo_bytes - table.remove(self.undos, 1).bytes
   end
end

---Replaces a range, by default the selection, and leaves the caret after the new text.
---@param text string
---@param ... integer  As from `range`.
function Document:insert(text, ...)
   local first, from, last, after = ...
   if not first then
      first, from, last, after = self:range()
   end
   if text == "" and first == last and from == after then
      return
   end
   local lines = line_endings.split(text)
   lines[1] = self.lines[first]:sub(1, from - 1) .. lines[1]
   local column = #lines[#lines] + 1
   lines[#lines] = lines[#lines] .. self.lines[last]:sub(after)
   self:splice(first, last - first + 1, lines)
   self:select(first + #lines - 1, column)
end

---Replaces the text in one undo step. Only the lines between the first and last difference change.
---@param lines string[]
---@param endings string[]?  By default those of the lines that were there.
---@param kind string?  Of the undo step.
function Document:assign(lines, endings, kind)
   local function is_same(old, new)
      return self.lines[old] == lines[new] and (not endings or self.endings[old] == endings[new])
   end
   local first, last, growth = 1, #self.lines, #lines - #self.lines
   while first <= math.min(last, #lines) and is_same(first, first) do
      first = first + 1
   end
   while math.min(last, last + growth) >= first and is_same(last, last + growth) do
      last = last - 1
   end
   if last >= first or growth ~= 0 then
      self.step, self.kind = nil, kind
      self:splice(
         first,
         last - first + 1,
         table.move(lines, first, last + growth, 1, {}),
         endings and table.move(endings, first, last + growth, 1, {})
      )
      self:move_to(self.line > last and self.line + growth or self.line, self.column)
   end
end

---@param is_redo boolean?
---@return kiln.UndoStep? # Nil if there was nothing to undo.
function Document:undo(is_redo)
   local step = table.remove(is_redo and self.redos or self.undos)
   if step then
      local inverse = self:new_step(step.kind)
      for i = #step, 1, -1 do
         inverse[#inverse + 1] = self:apply(step[i])
      end
      table.insert(is_redo and self.undos or self.redos, inverse)
      inverse.bytes = step.bytes
      self.undo_bytes = self.undo_bytes + (is_redo and step.bytes or -step.bytes)
      self.version, self.step = step.version, nil
      self:select(table.unpack(step.selection))
   end
   return step
end

return Document
