-- Closes brackets as they are typed. Typing a closer replaces one that was added here, and never
-- one of the user's, so code that is typed in full comes out as it would without this.
local edits = require "kiln.features.editor.text.edits"

local brackets = {}

---Where an added closer is. Counting from the ends keeps that true while text is typed before it.
---@alias kiln.Closer { lines_below: integer, bytes_after: integer }

local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }

---@param code kiln.Code
---@param line integer
---@param column integer
---@return boolean # Whether that byte is in a comment or a string.
---@return integer # Where its token starts.
local function is_prose(code, line, column)
   local kind, first = code.highlighter:token_at(line, column)
   return kind == "comment" or kind == "string", first
end

---Forgets the added closers that the caret has passed.
---@param code kiln.Code
---@return integer? line  Of the next one.
---@return integer column
local function next_closer(code)
   local document, closers = code.document, code.closers or {}
   for i = #closers, 1, -1 do
      local line = #document.lines - closers[i].lines_below
      local column = #(document.lines[line] or "") - closers[i].bytes_after
      if line > document.line or line == document.line and column >= document.column then
         return line, column
      end
      closers[i] = nil
   end
   return nil, 0
end

---@param code kiln.Code
---@param opener string
local function open(code, opener)
   local document = code.document
   edits.type(code, opener)
   local line, column = document.line, document.column
   local text = document.lines[line]
   local has_room = column > #text or text:find("^[%s)%]};,]", column)
   if has_room and code.highlighter:token_at(line, column - 1) == "symbol" then
      document:insert(CLOSERS[opener])
      document:select(line, column)
      code.closers = code.closers or {}
      table.insert(
         code.closers,
         { lines_below = #document.lines - line, bytes_after = #text + 1 - column }
      )
   end
end

---@param code kiln.Code
---@param closer string
local function close(code, closer)
   local document = code.document
   edits.type(code, closer)
   local line, column = next_closer(code)
   -- Lua's long strings end in "]", and their first "[" was closed before it began a string.
   if not line or closer ~= "]" and is_prose(code, document.line, document.column - 1) then
      return
   end
   local at, found = document.line, document.lines[document.line]:find("%S", document.column)
   while not found and at < line do
      at, found = at + 1, document.lines[at + 1]:find "%S"
   end
   if at == line and found == column and document.lines[line]:sub(column, column) == closer then
      table.remove(code.closers)
      document:insert("", document.line, document.column, line, column + 1)
   end
end

---@param code kiln.Code
---@param opener string
---@return boolean # False if there is no selection, or it starts inside a comment or a string.
local function wrap(code, opener)
   local document = code.document
   local first, from, last, after = document:range()
   local starts_in_prose, start = is_prose(code, first, from)
   if not document:has_selection() or starts_in_prose and start < from then
      return false
   end
   document:begin()
   document:insert(CLOSERS[opener], last, after, last, after)
   document:insert(opener, first, from, first, from)
   document:move_to(first, from + 1)
   document:move_to(last, first == last and after + 1 or after, true)
   return true
end

---@param code kiln.Code
---@param text string
function brackets.type(code, text)
   for plain, bracket in text:gmatch "([^][(){}]*)(.?)" do
      next_closer(code)
      if plain ~= "" then
         edits.type(code, plain)
      end
      if bracket ~= "" and not CLOSERS[bracket] then
         close(code, bracket)
      elseif bracket ~= "" and not wrap(code, bracket) then
         open(code, bracket)
      end
   end
end

---Erases as usual, or both brackets of an empty pair.
---@param code kiln.Code
function brackets.backspace(code)
   local document = code.document
   local line, column = document.line, document.column
   local opener, closer = document.lines[line]:sub(column - 1, column):match "^(.)(.)$"
   local is_pair = closer and CLOSERS[opener] == closer and not is_prose(code, line, column)
   if is_pair and not document:has_selection() then
      document:select(line, column - 1, line, column + 1)
   end
   edits.erase(code, "left")
end

return brackets
