-- Finds the place in a Lua script that a line of inline OpenCL C was written at.
local files = require "kiln.util.files"
local text = require "kiln.util.text"

local inline = {}

---Lua files that have been loaded: source may be written in one and compiled in another.
---@type table<string, true>
inline.scripts = {}

---@param path string
function inline.add_script(path)
   inline.scripts[path] = true
end

local NEIGHBOURS = 20
local LEAST_EVIDENCE = 12 -- Characters that must match, the line's own counting double.

---The longest stretch of a line around a column that occurs in the script: the whole line, unless
---`format` or `..` has put it together.
---@param line string
---@param column integer
---@param script string
---@return string piece
---@return integer first  Its column.
local function find_piece(line, column, script)
   local first, last = column, column - 1
   for _, is_rightwards in ipairs { true, false } do
      for _, step in ipairs { 64, 32, 16, 8, 4, 2, 1 } do
         local from, to =
            first - (is_rightwards and 0 or step), last + (is_rightwards and step or 0)
         if from >= 1 and to <= #line and script:find(line:sub(from, to), 1, true) then
            first, last = from, to
         end
      end
   end
   return line:sub(first, last), first
end

---@param line string
---@param column integer?  Where to look first; else at both ends.
---@param script string
---@return string[]
local function find_pieces(line, column, script)
   local content, pieces = text.trim(line), {}
   for _, anchor in ipairs { column or false, line:find "%S" or 1, #line + 1 } do
      local piece = anchor and text.trim((find_piece(line, anchor, script))) or ""
      if #piece >= 6 or piece == content and piece ~= "" then
         pieces[#pieces + 1] = piece
         if piece == content or anchor == column then
            break
         end
      end
   end
   return pieces
end

---The script line that best lines up with line `number`, scored by how many neighbouring lines also match.
---@param lines string[]
---@param number integer
---@param column integer
---@param script string
---@param script_lines string[]
---@param near integer  Breaks ties.
---@return integer? line
---@return number score
local function align(lines, number, column, script, script_lines, near)
   local scores, evidence = {}, {}
   for i = math.max(1, number - NEIGHBOURS), math.min(#lines, number + NEIGHBOURS) do
      local distance = math.abs(i - number)
      for _, piece in ipairs(find_pieces(lines[i], i == number and column or nil, script)) do
         for at, script_line in ipairs(script_lines) do
            local candidate = at + number - i
            if script_lines[candidate] and script_line:find(piece, 1, true) then
               scores[candidate] = (scores[candidate] or 0) + #piece * 100 / (1 + 9 * distance)
               evidence[candidate] = (evidence[candidate] or 0) + #piece * (i == number and 2 or 1)
            end
         end
      end
   end
   local best, best_score = nil, 0
   for candidate = 1, #script_lines do
      if (evidence[candidate] or 0) >= LEAST_EVIDENCE then
         local score = scores[candidate] - math.abs(candidate - near) / (#script_lines + 1) / 10
         if score > best_score then
            best, best_score = candidate, score
         end
      end
   end
   return best, best_score
end

---Like `align`, for source that occurs verbatim in the script.
---@param code string
---@param number integer
---@param script string
---@param near integer  Picks among copies.
---@return integer? line
local function find_verbatim(code, number, script, near)
   local best
   local at = #code >= LEAST_EVIDENCE and script:find(code, 1, true)
   while at do
      local first = text.line_at(script, at)
      best = best and math.abs(best - near) < math.abs(first - near) and best or first
      at = script:find(code, at + #code, true)
   end
   return best and best + number - 1
end

---@param line string
---@param column integer
---@param script_line string
---@return integer? # The column of the same character in the script.
local function find_column(line, column, script_line)
   local content = text.trim(line)
   local at = content ~= "" and script_line:find(content, 1, true)
   if at then
      return column + at - line:find "%S"
   end
   local piece, first = find_piece(line, column, script_line)
   at = #piece >= 4 and script_line:find(piece, 1, true)
   return at and at + column - first or nil
end

---@param inclusion kiln.Inclusion
---@param number integer
---@param column integer
---@return kiln.Place
function inline.locate(inclusion, number, column)
   local caller = inclusion.inline --[[@as kiln.Caller]]
   local lines = inclusion.unit.lines
   local place =
      { path = caller.name, line = caller.line, column = column, content = lines[number] }
   if caller.is_builtin then
      place.path, place.line = files.EMBEDDED .. caller.name, number
      return place
   end
   local code = table.concat(lines, "\n")
   local scripts, best_score = text.sorted_keys(inline.scripts), 0
   if caller.path then
      table.insert(scripts, 1, caller.path)
   end
   for _, path in ipairs(scripts) do
      local script = files.read_source(path) or ""
      local script_lines = text.lines(script)
      local line, score = find_verbatim(code, number, script, caller.line), math.huge
      if not line then
         line, score = align(lines, number, column, script, script_lines, caller.line)
      end
      if line and score > best_score + 1 then
         local in_script = find_column(lines[number], column, script_lines[line])
         place = { path = path, line = line, column = in_script or column }
         place.content, best_score = in_script and script_lines[line] or lines[number], score
      end
      if best_score == math.huge then
         break
      end
   end
   return place
end

return inline
