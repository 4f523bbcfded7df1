-- Turns any driver's build log into `file:line:col: error: text` with the line and a caret.
local excerpt = require "kiln.core.excerpt"
local inline = require "kiln.core.compiler.inline"
local scan = require "kiln.core.compiler.scan"
local text = require "kiln.core.text"

local diagnostics = {}

---@class kiln.Place
---@field path string
---@field line integer
---@field column integer
---@field content string?

---@class kiln.LogEntry
---@field severity "error"|"warning"|"note"
---@field message string
---@field line integer?  In the text that the driver was given.
---@field column integer?

local SEVERITIES =
   { error = "error", ["fatal error"] = "error", warning = "warning", note = "note" }

---Every file of the user's is pasted into one, so a header can only be the driver's.
---@param file string
---@return boolean
local function is_drivers_own(file)
   return file:find "%.h$" ~= nil or file == "<built-in>" or file == "<scratch space>"
end

---@param line string
---@return kiln.LogEntry?
local function parse_line(line)
   local file, number, column, severity, message = line:match "^(.-):(%d+):(%d+): ([%a ]+): (.*)"
   if not SEVERITIES[severity] then -- PoCL leads with the severity.
      severity, file, number, column, message = line:match "^([%a ]+): (.-):(%d+):(%d+)(.*)"
      if not SEVERITIES[severity] then
         return nil
      end
      local spelt_file, spelt_number, spelt_column = message:match "^ <Spelling=(.-):(%d+):(%d+)>"
      if spelt_file and is_drivers_own(file) then
         file, number, column = spelt_file, spelt_number, spelt_column
      end
      message = message:gsub("^ <Spelling=.-:%d+:%d+>", ""):gsub("^: ", "")
   end
   local entry = { severity = SEVERITIES[severity], message = scan.original_name(message) }
   if not is_drivers_own(file) then
      entry.line, entry.column = math.tointeger(tonumber(number)), math.tointeger(tonumber(column))
   end
   return entry
end

---How drivers say that a function is declared and never defined.
local UNDEFINED_FUNCTION = {
   "Cannot find symbol ([%w_]+)",
   "Unresolved extern function '([%w_]+)'",
   "Undefined external function: ([%w_]+)",
   'Unresolved external reference to "([%w_]+)"',
}

---@param line string
---@param code string
---@return kiln.LogEntry?
local function parse_link_error(line, code)
   for _, pattern in ipairs(UNDEFINED_FUNCTION) do
      local name = line:match(pattern)
      if name then
         local length, rest = name:match "^_Z(%d+)(.*)"
         name = scan.original_name(length and rest:sub(1, tonumber(length)) or name)
         local entry = {
            severity = "error",
            message = ("function '%s' is called but never defined"):format(name),
         }
         local position = scan.mask(code):match(".*()%f[%w_]" .. name .. "%s*%(")
         if position then
            entry.line, entry.column = scan.line_at(code, position)
         end
         return entry
      end
   end
end

---@param log string
---@param code string  The text that the driver was given.
---@return kiln.LogEntry[]
function diagnostics.parse(log, code)
   local entries, seen, is_skipping = {}, {}, false
   for line in log:gmatch "[^\n]+" do
      local entry = parse_line(line) or parse_link_error(line, code)
      if entry then
         local key = ("%s %s %s"):format(entry.line, entry.column, entry.message)
         if entry.severity ~= "note" then -- Notes share the fate of what they explain.
            is_skipping = seen[key] or entry.severity == "warning" and not entry.line
         end
         if not is_skipping and (entry.line or entry.severity == "error") then
            entries[#entries + 1], seen[key] = entry, true
         end
      end
   end
   return entries
end

---@param inclusion kiln.Inclusion
---@param line integer
---@param column integer
---@return kiln.Place
local function locate(inclusion, line, column)
   if inclusion.inline then
      return inline.locate(inclusion, line, column)
   end
   return {
      path = inclusion.path,
      line = line,
      column = column,
      content = inclusion.unit.lines[line],
   }
end

---@param severity string
---@param problem kiln.SourceProblem
---@return string
function diagnostics.format(severity, problem)
   local place = locate(problem.inclusion, problem.line, problem.column)
   local lines = {
      ("%s:%d:%d: %s: %s"):format(
         place.path,
         place.line,
         place.column,
         severity,
         text.to_utf8(problem.message)
      ),
      excerpt.format(place.line, place.content or "", place.column),
   }
   local inclusion, includers = problem.inclusion, {}
   while inclusion.parent and severity ~= "note" do
      local includer = locate(inclusion.parent, inclusion.parent_line, 1)
      local line = ("  included from %s:%d"):format(includer.path, includer.line)
      lines[#lines + 1] = not includers[line] and line or nil
      inclusion, includers[line] = inclusion.parent, true
   end
   return table.concat(lines, "\n")
end

---A message about a line and column of the text that the driver was given.
---@param source kiln.Source
---@param entry kiln.LogEntry
---@return string
function diagnostics.format_entry(source, entry)
   if not entry.line then
      return ("%s: %s: %s"):format(source.main.path, entry.severity, entry.message)
   end
   local at = math.max(1, math.min(entry.line, #source.lines))
   return diagnostics.format(entry.severity, {
      inclusion = source.inclusions[at],
      line = source.numbers[at],
      column = entry.column or 1,
      message = entry.message,
   })
end

local MAX_REPORTED = 20

---The user's view of a build.
---@param source kiln.Source
---@param outcome kiln.BuildOutcome
---@return string # Empty if there is nothing to say.
function diagnostics.report(source, outcome)
   local entries = diagnostics.parse(outcome.log .. "\n" .. outcome.output, source.text)
   local parts, has_error = {}, false
   for _, entry in ipairs(entries) do
      local problem = source.problems[tonumber(entry.message:match "^kiln_problem_(%d+)")]
      if problem then -- Whatever else is reported follows from this.
         return diagnostics.format("error", problem)
      end
      has_error = has_error or entry.severity == "error"
   end
   for i, entry in ipairs(entries) do
      -- Warnings must not crowd out the errors.
      if
         #parts < MAX_REPORTED
         and (entry.severity == "error" or not has_error or i <= MAX_REPORTED // 2)
      then
         parts[#parts + 1] = diagnostics.format_entry(source, entry)
      end
   end
   if outcome.failure and not has_error then
      local said = text.trim(text.to_utf8(outcome.log .. outcome.output))
      local headline = ("%s: error: %s"):format(source.main.path, outcome.failure)
      parts[#parts + 1] = said == "" and headline or headline .. "\n  " .. said:gsub("\n", "\n  ")
   end
   return table.concat(parts, "\n")
end

return diagnostics
