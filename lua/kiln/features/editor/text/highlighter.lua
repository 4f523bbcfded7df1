-- Highlights a document's lines on demand, and matches brackets.
--
-- A line starts in a state: false, or what is open and what closes it, as in "comment */". States
-- are known down to some line. An edit only moves that line up, so its cost does not depend on
-- how much text it recolours.
local characters = require "kiln.features.editor.text.characters"
local lua_syntax = require "kiln.features.console.lua_syntax"

---@alias kiln.TokenKind "plain"|"comment"|"string"|"number"|"keyword"|"type"|"constant"
---| "builtin"
---| "call"
---| "directive"
---| "symbol"
---| "annotation"  Only in runs, since to edits it is part of a comment.
---| "argument"  Of an annotation, likewise.

---A line's tokens, as the column after each and its kind in turn.
---@class kiln.Tokens
---@field [integer] any
---@field state string|false  Of the next line.
---@field runs kiln.TextRun[]?

---@class kiln.Highlighter
---@field document kiln.Document
---@field language kiln.Language
---@field states (string|false)[]
---@field known integer  The number of lines whose state is up to date.
---@field cache table<string, table<string, kiln.Tokens>>  By state and text.
---@field cached integer
local Highlighter = {}
Highlighter.__index = Highlighter

local LONG, MAX_CACHED = characters.LONG, 2000

---@param document kiln.Document
---@param language kiln.Language
---@return kiln.Highlighter
function Highlighter.new(document, language)
   local self = { document = document, language = language, states = { false }, known = 1 }
   self.cache, self.cached = {}, 0
   table.insert(document.listeners, function(splice)
      self.known = math.min(self.known, splice.first)
   end)
   return setmetatable(self, Highlighter)
end

---@param language kiln.Language
---@param line string
---@param at integer
---@return integer after
---@return kiln.TokenKind
local function next_token(language, line, at)
   local word, after = line:match("^([%a_\x80-\xFF][%w_\x80-\xFF]*)()", at)
   if word then
      return after, language.words[word] or line:find("^ ?%(", after) and "call" or "plain"
   elseif line:find("^%s", at) then
      return line:match("^%s+()", at), "plain"
   elseif line:find("^%.?%d", at) and not line:find("^%.%.", math.max(1, at - 1)) then
      return line:match("^[%d.]+[eE][+-]%w+()", at) or line:match("^[%w.]+()", at), "number"
   elseif line:sub(at, at + 1) == language.comment then
      return #line + 1, "comment"
   elseif line:find("^[\"']", at) then
      return (lua_syntax.quoted_end(line, at) or #line) + 1, "string"
   elseif language.has_directives and line:match "^%s*()#" == at then
      return line:match("^#%s*%a*()", at), "directive"
   elseif line:match "^%s*#%s*include%s*()<" == at then
      return line:match("^<[^>]*>?()", at), "string"
   end
   return at + 1, "symbol"
end

---@param language kiln.Language
---@param line string
---@param state string|false
---@return kiln.Tokens
local function tokenize(language, line, state)
   local tokens, at = {}, 1
   while at <= #line do
      local body = at
      local kind
      if not state then
         local opened, after = language.open(line, at)
         state, body = opened or false, after or at
      end
      if state then
         local closer
         kind, closer = state:match "(%a+) (.*)"
         local _, last = line:find(closer, body, true)
         at, state = (last or #line) + 1, not last and state
      else
         at, kind = next_token(language, line, at)
      end
      tokens[#tokens + 1], tokens[#tokens + 2] = at, kind
   end
   tokens.state = state
   return tokens
end

---The result is correct once `catch_up` has reached this line. Until then the line's old state is
---used.
---@param number integer
---@return kiln.Tokens
function Highlighter:tokens(number)
   local line, state = self.document.lines[number], self.states[number] or false
   line = #line > LONG and line:sub(1, characters.after(line, characters.start(line, LONG)) - 1)
      or line
   if self.cached > MAX_CACHED then
      self.cache, self.cached = {}, 0
   end
   local key = state or ""
   local cache = self.cache[key] or {}
   if not cache[line] then
      cache[line], self.cached = tokenize(self.language, line, state), self.cached + 1
      self.cache[key] = cache
   end
   return cache[line]
end

---@param last integer
---@param effort number?  About how many microseconds to spend.
---@return boolean # Whether the colours are right down to line `last`.
function Highlighter:catch_up(last, effort)
   local lines, states, opener = self.document.lines, self.states, self.language.opener
   local known = self.known
   last, effort = math.min(last, #lines), effort or math.huge
   while known < last and effort > 0 do
      local line, state = lines[known], states[known]
      if line:find(state and state:match " (.*)" or opener, 1, true) then
         state, effort =
            #line <= LONG and self:tokens(known).state, effort - math.min(#line, LONG) / 2
      end
      known, effort = known + 1, effort - 0.3
      states[known] = state
   end
   self.known = known
   return known >= last
end

---@param number integer
---@param column integer
---@return kiln.TokenKind kind
---@return integer first
---@return integer after
function Highlighter:token_at(number, column)
   local tokens, first = self:tokens(number), 1
   for i = 1, #tokens, 2 do
      if column < tokens[i] then
         return tokens[i + 1], first, tokens[i]
      end
      first = tokens[i]
   end
   return "plain", column, column
end

---Like `characters.lay_out`, with other colours for a comment's annotation.
---@param language kiln.Language
---@param runs kiln.TextRun[]
---@param comment string
---@param cell integer
---@return integer
local function lay_out_comment(language, runs, comment, cell)
   local at, tag, after = comment:match "()%f[%w_@]@([%w_]+)()"
   if not language.annotations[tag] then
      return characters.lay_out(runs, comment, cell, "comment")
   end
   local rest = comment:find("%s%-%-%f[%s\0]", after)
      or comment:find("%s//", after)
      or comment:find("%*/$", after)
      or #comment + 1
   cell = characters.lay_out(runs, comment:sub(1, at - 1), cell, "comment")
   cell = characters.lay_out(runs, "@" .. tag, cell, "annotation")
   cell = characters.lay_out(runs, comment:sub(after, rest - 1), cell, "argument")
   return lay_out_comment(language, runs, comment:sub(rest), cell)
end

---What to draw of a line. Runs outside the given cells may be among them.
---@param number integer
---@param first_cell integer
---@param last_cell integer
---@return kiln.TextRun[]
function Highlighter:runs(number, first_cell, last_cell)
   local line, tokens = self.document.lines[number], self:tokens(number)
   if not tokens.runs then
      local runs, cell, first = {}, 0, 1
      for i = 1, #tokens, 2 do
         if tokens[i + 1] ~= tokens[i + 3] then
            local text, kind = line:sub(first, tokens[i] - 1), tokens[i + 1]
            cell = kind == "comment" and lay_out_comment(self.language, runs, text, cell)
               or characters.lay_out(runs, text, cell, kind)
            first = tokens[i]
         end
      end
      tokens.runs = runs
   end
   local after = #line > LONG and characters.column_at(line, last_cell + 4) or 0
   if after <= LONG then
      return tokens.runs
   end
   local first = math.max(tokens[#tokens - 1], characters.column_at(line, first_cell))
   local runs = first > tokens[#tokens - 1] and {}
      or table.move(tokens.runs, 1, #tokens.runs, 1, {})
   characters.lay_out(
      runs,
      line:sub(first, after - 1),
      characters.cell_at(line, first),
      "plain",
      true
   )
   return runs
end

local MATCHING_BRACKETS =
   { ["("] = ")", ["["] = "]", ["{"] = "}", [")"] = "(", ["]"] = "[", ["}"] = "{" }

---The other bracket of a pair. Those in comments and strings do not count.
---@param number integer
---@param column integer
---@param reach number  How many bytes to search.
---@return integer? line
---@return integer? column
function Highlighter:matching_bracket(number, column, reach)
   local lines = self.document.lines
   local own = lines[number]:sub(column, column)
   if not MATCHING_BRACKETS[own] or self:token_at(number, column) ~= "symbol" then
      return nil
   end
   local direction, depth = own:find "[([{]" and 1 or -1, 0
   for at = number, direction > 0 and #lines or 1, direction do
      local line = lines[at]
      if direction > 0 and at == self.known + 1 then
         self:catch_up(at)
      end
      local has_any = line:find(own, 1, true) or line:find(MATCHING_BRACKETS[own], 1, true)
      local tokens = has_any and self:tokens(at) or {}
      for i = direction > 0 and 1 or #tokens - 1, direction > 0 and #tokens or 1, 2 * direction do
         local place = tokens[i] - 1
         if tokens[i + 1] == "symbol" and (at ~= number or (place - column) * direction >= 0) then
            local symbol = line:sub(place, place)
            depth = depth + (symbol == own and 1 or symbol == MATCHING_BRACKETS[own] and -1 or 0)
            if depth == 0 then
               return at, place
            end
         end
      end
      reach = reach - (has_any and math.min(#line, LONG) or 0) - 4
      if reach < 0 then
         return nil
      end
   end
end

---The pair of brackets of which one touches the caret.
---@param reach number
---@return integer[]? # The near one's line and column, then the far one's.
function Highlighter:pair(reach)
   local document = self.document
   for column = document.column, math.max(1, document.column - 1), -1 do
      local line, other = self:matching_bracket(document.line, column, reach)
      if line then
         return { document.line, column, line, other }
      end
   end
end

return Highlighter
