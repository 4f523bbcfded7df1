-- Finds the place in a Lua script that a line of inline OpenCL C was written at.
local files = require "kiln.core.files"
local text = require "kiln.core.text"

local inline = {}

---Lua files that have been loaded: source may be written in one and compiled in another.
---@type table<string, true>
inline.scripts = {}

---@param line string
---@param script_line string?
---@return integer? # How far right the line stands in the script.
local function find_shift(line, script_line)
   local content = text.trim(line)
   local at = script_line and content ~= "" and script_line:find(content, 1, true)
   return at and at - line:find "%S" or nil
end

---The script line that best lines up with line `number`, judged by how much else then matches.
---That also places source that was put together with `format`, `gsub` or `..`.
---@param lines string[]
---@param number integer
---@param script string[]
---@param near integer  Breaks ties.
---@return integer? line
---@return number score
local function align(lines, number, script, near)
   local best, best_score = nil, 0
   for candidate = 1, #script do
      local score = 0
      for i = math.max(1, number - 20), math.min(#lines, number + 20) do
         if find_shift(lines[i], script[candidate + i - number]) then
            score = score + #text.trim(lines[i]) * (i == number and 100 or 1)
         end
      end
      score = score - math.abs(candidate - near) / (#script + 1)
      if score > best_score then
         best, best_score = candidate, score
      end
   end
   local MIN_MATCHED_CHARACTERS = 12
   return best_score >= MIN_MATCHED_CHARACTERS and best or nil, best_score
end

---@param inclusion kiln.Inclusion
---@param number integer
---@param column integer
---@return kiln.Place
function inline.locate(inclusion, number, column)
   local caller, lines =
      inclusion.inline, --[[@as kiln.Caller]]
      inclusion.unit.lines
   local place =
      { path = caller.name, line = caller.line, column = column, content = lines[number] }
   local scripts, best_score = text.sorted_keys(inline.scripts), 0
   if caller.path then
      table.insert(scripts, 1, caller.path)
   end
   for _, path in ipairs(scripts) do
      local script = text.lines(files.read_source(path) or "")
      local line, score = align(lines, number, script, caller.line)
      if line and score > best_score + 1 then
         local shift = find_shift(lines[number], script[line])
         place = { path = path, line = line, column = column + (shift or 0) }
         place.content, best_score = shift and script[line] or lines[number], score
      end
   end
   return place
end

return inline
