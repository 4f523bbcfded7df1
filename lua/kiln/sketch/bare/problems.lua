-- Collects the errors in a bare kernel, and formats them like compiler diagnostics.
local diagnostics = require "kiln.compiler.diagnostics"
local errors = require "kiln.util.errors"
local text = require "kiln.util.text"

---Positions are byte offsets in the source, with its includes expanded. Those of the files that it
---uses follow on.
---@class kiln.Problems
---@field sources { source: kiln.Source, base: integer }[]
---@field list { position: integer, order: integer, message: string }[]
local Problems = {}
Problems.__index = Problems

local MAX_REPORTED = 20

---@param source kiln.Source
---@return kiln.Problems
function Problems.new(source)
   return setmetatable({ sources = { { source = source, base = 0 } }, list = {} }, Problems)
end

---@param source kiln.Source
---@return integer # What to add to its positions.
function Problems:add_source(source)
   local last = self.sources[#self.sources]
   local base = last.base + #last.source.text + 1
   self.sources[#self.sources + 1] = { source = source, base = base }
   return base
end

---@private
---@param position integer
---@return kiln.Source
---@return integer line
---@return integer column
function Problems:find(position)
   local index = #self.sources
   while index > 1 and self.sources[index].base >= position do
      index = index - 1
   end
   local source = self.sources[index].source
   return source, text.line_at(source.text, position - self.sources[index].base)
end

---@param position integer
---@return kiln.Inclusion
---@return integer line  In that file.
function Problems:locate(position)
   local source, line = self:find(position)
   line = math.min(line, #source.lines)
   return source.inclusions[line], source.numbers[line]
end

---@param position integer
---@return string # "rings.cl:12"
function Problems:place(position)
   local inclusion, line = self:locate(position)
   return ("%s:%d"):format(inclusion.path, line)
end

---@param severity "error"|"warning"
---@param position integer
---@param message string
---@return string
function Problems:format(severity, position, message)
   local source, line, column = self:find(position)
   local entry = { severity = severity, message = message, line = line, column = column }
   return diagnostics.format_entry(source, entry)
end

---@param position integer
---@param format string
---@param ... any
function Problems:add(position, format, ...)
   local order = #self.list + 1
   self.list[order] = { position = position, order = order, message = format:format(...) }
end

---@param position integer
---@param format string
---@param ... any
function Problems:warn(position, format, ...)
   errors.warn(self:format("warning", position, format:format(...)))
end

---Raises all that were added, in the order of the source.
function Problems:raise_any()
   table.sort(self.list, function(a, b)
      return a.position < b.position or a.position == b.position and a.order < b.order
   end)
   local parts = {}
   for i = 1, math.min(#self.list, MAX_REPORTED) do
      parts[i] = self:format("error", self.list[i].position, self.list[i].message)
   end
   if #parts > 0 then
      error(table.concat(parts, "\n"), 0)
   end
end

---Calls Kiln's API, and reports its errors at `position`, since there is no script line.
---@param position integer
---@param action function|kiln.Kernel
---@param ... any
---@return any
function Problems:call_at(position, action, ...)
   local succeeded, result = pcall(action --[[@as function]], ...)
   if not succeeded then
      local is_message = type(result) == "string"
      error(
         is_message and self:format("error", position, (result:gsub("^kiln%.%a+: ", ""))) or result,
         0
      )
   end
   return result
end

return Problems
