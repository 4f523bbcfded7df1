-- The edits that know about code: indenting, commenting and moving lines. Each is one undo step.
local characters = require "kiln.features.editor.text.characters"
local motions = require "kiln.features.editor.text.motions"

local edits = {}

---A document with what is known of its language.
---@class kiln.Code
---@field document kiln.Document
---@field highlighter kiln.Highlighter
---@field language kiln.Language
---@field indent string  One level.
---@field closers kiln.Closer[]?  Those that were added for the user, the innermost last.

local SAMPLE_LINES = 500

---@param lines string[]
---@return string? # The step by which they are most often indented.
function edits.guess_indent(lines)
   local votes, above, best = {}, "", nil
   for i = 1, math.min(#lines, SAMPLE_LINES) do
      local indent = lines[i]:match "^([ \t]*)[^%s*]" or above
      local step = indent:find "^\t" and "\t" or indent:sub(#above + 1)
      if #indent > #above and (step == "\t" or #step >= 2 and #step <= 8) then
         votes[step] = (votes[step] or 0) + 1
         best = votes[step] > (votes[best] or 0) and step or best
      end
      above = indent
   end
   return best
end

---@param code kiln.Code
---@param indent string
---@return string
local function outdented(code, indent)
   local width = code.indent == "\t" and characters.TAB or #code.indent
   return indent:find "\t$" and indent:sub(1, -2)
      or indent:sub(1, -math.min(#indent:match " *$", (#indent - 1) % width + 1) - 1)
end

---The text before a column, without any trailing comment or whitespace.
---@param code kiln.Code
---@param line integer
---@param column integer
---@return string
local function code_before(code, line, column)
   local kind, first = code.highlighter:token_at(line, column - 1)
   local after = (kind == "comment" or kind == "string") and first or column
   local text = code.document.lines[line]:sub(math.max(1, after - 200), after - 1)
   return kind ~= "string" and text:match "^.*%S" or ""
end

---Outdents a line that holds only the end of a block, if it is still indented like the block's
---body. Closing brackets after the caret do not count.
---@param code kiln.Code
local function close_block(code)
   local document = code.document
   local number = document.line
   local line = document.lines[number]
   if #line > characters.LONG or not line:find("^[)%]}]*$", document.column) then
      return
   end
   local indent, word = line:sub(1, document.column - 1):match "^(%s+)(%S%S?%S?%S?%S?)$"
   local above = number - 1
   while word and above > 1 and not document.lines[above]:find "%S" do
      above = above - 1
   end
   if not code.language.ends_block[word] or above < 1 then
      return
   end
   local wanted = document.lines[above]:match "^%s*"
   local opened = code.highlighter:matching_bracket(number, #indent + 1, 20000)
   if opened and code_before(code, opened, #document.lines[opened] + 1):find "[%w)]%s*{$" then
      local closer = document.lines[opened]:sub(1, characters.LONG):match "^.*()%)"
      -- The block's header spans several lines.
      opened = closer and code.highlighter:matching_bracket(opened, closer, 20000) or opened
   end
   if opened then
      wanted = document.lines[opened]:match "^%s*"
   elseif not code.language.starts_block(code_before(code, above, #document.lines[above] + 1)) then
      wanted = outdented(code, wanted)
   end
   if #wanted < #indent then
      document:insert(wanted .. word, number, 1, number, #indent + #word + 1)
   end
end

---@param code kiln.Code
---@param text string
function edits.type(code, text)
   local document = code.document
   local starts_word = text == " " and document.lines[document.line]:byte(document.column - 1) ~= 32
   document.step = not starts_word and document.step or nil
   document:begin "typing"
   -- A word may still grow ("end" into "ending"), so it is only checked once it is finished.
   if text:find "^[ ),]" and not document:has_selection() then
      close_block(code)
   end
   document:insert(text)
   if text == "}" then
      close_block(code)
   end
end

---@param code kiln.Code
function edits.newline(code)
   local document = code.document
   document:begin()
   document:insert ""
   close_block(code)
   local number, column = document.line, document.column
   local line = document.lines[number]
   local indent = line:match("^%s*"):sub(1, column - 1)
   local from, after = characters.word(line, column, "%s")
   local is_opened = code.language.starts_block(code_before(code, number, column))
   for below = number + 1, line == "" and math.min(number + 100, #document.lines) or 0 do
      local depth, start = document.lines[below]:match "^(%s*)([%w_]*%S?)"
      if start ~= "" then -- An empty line has no depth of its own.
         indent = depth .. (code.language.ends_block[start] and code.indent or "")
         break
      end
   end
   local inner = "\n" .. indent .. (is_opened and code.indent or "")
   local closes = is_opened and line:find("^[})%]]", after)
   document:insert(inner .. (closes and "\n" .. indent or ""), number, from, number, after)
   document:select(number + 1, #inner)
end

---@param code kiln.Code
---@param motion string  What to erase up to, if nothing is selected.
function edits.erase(code, motion)
   local document = code.document
   document:begin "erasing"
   local line, column = motions[motion](document, 0)
   local indent = document.lines[document.line]:match "^ *"
   if document:has_selection() then
      return document:insert ""
   elseif motion == "left" and line == document.line and document.column <= #indent + 1 then
      column = #outdented(code, indent:sub(1, document.column - 1)) + 1
   end
   if motion:find "left" then
      document:insert("", line, column, document.line, document.column)
   else
      document:insert("", document.line, document.column, line, column)
   end
end

---@param document kiln.Document
---@return integer first
---@return integer last  Excludes a line if the selection ends at its start.
local function selected_lines(document)
   local first, _, last, after = document:range()
   return first, last > first and after == 1 and last - 1 or last
end

---Changes the start of each selected line, and keeps the same text selected.
---@param document kiln.Document
---@param change fun(line: string): string
local function change_lines(document, change)
   local first, last = selected_lines(document)
   local lines, is_changed = {}, false
   for i = first, last do
      lines[#lines + 1] = change(document.lines[i])
      is_changed = is_changed or lines[#lines] ~= document.lines[i]
   end
   local function follow(line, column)
      local stays = line > last or column == 1 and document:has_selection()
      return stays and column or column + #lines[line - first + 1] - #document.lines[line]
   end
   local column = follow(document.line, document.column)
   local anchor_column = follow(document.anchor_line, document.anchor_column)
   if is_changed then
      document:begin()
      document:splice(first, #lines, lines)
      document:select(document.line, column, document.anchor_line, anchor_column)
   end
end

---@param code kiln.Code
function edits.indent(code)
   local document, indent = code.document, code.indent
   if document.line == document.anchor_line then
      document:begin()
      return document:insert(indent:sub(document:cell_at(document:range()) % #indent + 1))
   end
   change_lines(document, function(line)
      return line:find "%S" and indent .. line or line
   end)
end

---@param code kiln.Code
function edits.outdent(code)
   change_lines(code.document, function(line)
      local indent, rest = line:match "^([ \t]*)(.*)"
      return outdented(code, indent) .. rest
   end)
end

---@param code kiln.Code
function edits.toggle_comment(code)
   local document, comment = code.document, code.language.comment
   local marker, depth, is_commented = "^(%s*)" .. comment:gsub("%p", "%%%0") .. " ?", nil, true
   local first, last = selected_lines(document)
   for i = first, last do
      local start = document.lines[i]:find "%S"
      if start then
         depth = math.min(depth or start, start)
         is_commented = is_commented and document.lines[i]:find(marker) ~= nil
      end
   end
   change_lines(document, function(line)
      if not depth then
         return line .. comment .. " "
      elseif is_commented or not line:find "%S" then
         return (line:gsub(marker, "%1"))
      end
      return line:sub(1, depth - 1) .. comment .. " " .. line:sub(depth)
   end)
end

---@param document kiln.Document
---@param by integer
local function shift_selection(document, by)
   document:select(
      document.line + by,
      document.column,
      document.anchor_line + by,
      document.anchor_column
   )
end

---@param code kiln.Code
---@param direction 1|-1
function edits.move_lines(code, direction)
   local document = code.document
   local first, last = selected_lines(document)
   local passed = document.lines[direction < 0 and first - 1 or last + 1]
   if passed then
      local lines = table.move(document.lines, first, last, 1, {})
      table.insert(lines, direction < 0 and #lines + 1 or 1, passed)
      document:begin()
      document:splice(math.min(first, first + direction), #lines, lines)
      shift_selection(document, direction)
   end
end

---@param code kiln.Code
function edits.duplicate_lines(code)
   local document = code.document
   local first, last = selected_lines(document)
   document:begin()
   document:splice(last, 1, table.move(document.lines, first, last, 2, { document.lines[last] }))
   shift_selection(document, last - first + 1)
end

---Selects whole lines, with their line break.
---@param document kiln.Document
---@param first integer
---@param last integer
function edits.select_lines(document, first, last)
   local is_last = last == #document.lines
   document:move_to(first, 1)
   document:move_to(is_last and last or last + 1, is_last and #document.lines[last] + 1 or 1, true)
end

return edits
