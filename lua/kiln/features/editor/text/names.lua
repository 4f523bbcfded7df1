-- Completions for a partly typed word: the document's own names, nearest first, then the
-- language's and Kiln's; and their signatures. Lines around the caret are scanned immediately. The
-- rest are indexed gradually between keystrokes.
local characters = require "kiln.features.editor.text.characters"
local library = require "kiln.features.editor.text.library"
local signatures = require "kiln.features.editor.text.signatures"

---@class kiln.Names
---@field code kiln.Code
---@field index table<string, table<string, true>>  By their first two characters.
---@field building table<string, table<string, true>>
---@field declared table<string, integer>  The line on which each function was last seen.
---@field next_line integer?  While the index is being made.
---@field changes integer?  Of the document, when that began.
local Names = {}
Names.__index = Names

local NAME, NEAR, MAX_FOUND, MAX_TRIED = "%f[%w_][%a_][%w_]+", 30, 50, 4000
local MAX_NAME = 80
local LIBRARIES = { kiln = true, math = true, string = true, table = true, os = true, io = true }

---@param line integer
---@param i integer
---@return integer # The line itself for 0, then its neighbours above and below in turn.
local function nearby(line, i)
   return line + (i % 2 == 0 and i // 2 or -(i + 1) // 2)
end

---@param code kiln.Code
---@return kiln.Names
function Names.new(code)
   return setmetatable({ code = code, index = {}, building = {}, declared = {} }, Names)
end

---@param bytes integer  How much to read this time.
---@return boolean is_done
function Names:build_index(bytes)
   local document, language = self.code.document, self.code.language
   library.functions(language) -- So that the first keystroke need not read them.
   if not self.next_line and self.changes ~= document.changes then
      self.building, self.next_line, self.changes = {}, 1, document.changes
   end
   while self.next_line and bytes > 0 do
      local line = (document.lines[self.next_line] or ""):sub(1, characters.LONG)
      local typed = self.next_line == document.line
         and characters.word(line, math.min(document.column, #line + 1))
      for at, name in line:gmatch("()(" .. NAME .. ")") do
         local start = name:sub(1, 2)
         self.building[start] = self.building[start] or {}
         self.building[start][name] = at ~= typed or self.building[start][name] or nil
      end
      local declared = language.declares(line)
      if declared then
         self.declared[declared] = self.next_line
      end
      bytes, self.next_line = bytes - #line - 8, self.next_line + 1
      if self.next_line > #document.lines then
         self.index, self.next_line = self.building, nil
      end
   end
   return not self.next_line
end

---@return string[] names
---@return integer first  The column at which they would start.
---@return string owner  What qualifies them, as in "kiln.", or "".
function Names:complete()
   local document, language = self.code.document, self.code.language
   local line = document.lines[document.line]
   local first = characters.word(line, document.column)
   local prefix, found, seen = line:sub(first, document.column - 1), {}, {}
   local function add_matches(names)
      local fresh, tried = {}, 0
      for name in pairs(names) do
         if #name > #prefix and not seen[name] and name:find(prefix, 1, true) == 1 then
            fresh[#fresh + 1], seen[name] = name, true
         end
         tried = tried + 1
         if tried > MAX_TRIED or #fresh > 10 * MAX_FOUND then
            break
         end
      end
      table.sort(fresh)
      table.move(fresh, 1, math.min(#fresh, MAX_FOUND - #found), #found + 1, found)
   end
   local owner = line:sub(math.max(1, first - 10), first - 1):match "%f[%w_.](%a+)%.$"
   if language.name == "Lua" and LIBRARIES[owner] then
      add_matches(require(owner))
      return found, first, owner .. "."
   elseif not prefix:find "^[%a_][%w_]*$" then
      return found, first, ""
   end
   local bytes = 2 * characters.LONG
   for i = 0, 2 * NEAR do
      local number = nearby(document.line, i)
      local near, names = (document.lines[number] or ""):sub(1, characters.LONG), {}
      if bytes > 0 and near:find(prefix, 1, true) then
         for at, name in near:gmatch("%f[%w_]()(" .. prefix .. "[%w_]+)") do
            names[name] = i > 0 or at ~= first or names[name] or nil
         end
         add_matches(names)
         bytes = bytes - #near
      end
   end
   add_matches(self.index[prefix:sub(1, 2)] or {})
   add_matches(language.words)
   add_matches(language.has_directives and library.functions(language) or {})
   return found, first, line:sub(math.max(1, first - MAX_NAME), first - 1):match "[%w_]+%.$" or ""
end

---@param name string  With its owner, as in "kiln.buffer".
---@return kiln.FunctionSignature?
function Names:signature(name)
   local lines, language = self.code.document.lines, self.code.language
   local seen = self.declared[name]
   for i = 0, seen and 2 * NEAR or -1 do -- Edits may have moved it since.
      local number = nearby(seen, i)
      if language.declares((lines[number] or ""):sub(1, characters.LONG)) == name then
         return signatures.read(lines, number, language)
      end
   end
   return library.signature(name, language)
end

---@class kiln.TypedCall
---@field signature kiln.FunctionSignature
---@field argument integer  The one that the caret is in.
---@field column integer  Of the function's name, or 1 if that is on an earlier line.

---The innermost call around the caret whose signature is known.
---@return kiln.TypedCall?
function Names:call()
   local document, depth, argument = self.code.document, 0, 1
   for number = document.line, math.max(1, document.line - NEAR), -1 do
      local line, is_own = document.lines[number], number == document.line
      if #line > characters.LONG or not is_own and not line:find "[,(]%s*$" then
         return nil
      end
      local tokens, declared =
         self.code.highlighter:tokens(number), self.code.language.declares(line)
      for i = #tokens - 1, 1, -2 do
         local at = tokens[i] - 1
         local is_before = tokens[i + 1] == "symbol" and (not is_own or at < document.column)
         local symbol = is_before and line:sub(at, at) or ""
         depth = depth + (symbol:find "[)%]}]" and 1 or symbol:find "[([{]" and -1 or 0)
         argument = argument + (symbol == "," and depth == 0 and 1 or 0)
         if depth < 0 then
            local name = line:sub(math.max(1, at - MAX_NAME), at):match "%f[%w_.]([%w_.]+) ?%($"
            local signature = name and name ~= declared and self:signature(name)
            if signature then
               local column = is_own and at - #name or 1
               return { signature = signature, argument = argument, column = column }
            end
            depth, argument = 0, 1
         end
      end
   end
end

return Names
