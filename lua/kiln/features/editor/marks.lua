-- The marks beside a tab's lines: errors, warnings, check findings and watched values.
local findings = require "kiln.features.sanitizer.findings"
local links = require "kiln.ui.links"
local paths = require "kiln.util.paths"

local marks = {}

---@alias kiln.Mark { kind: "error"|"warning"|"note"|"value", text: string, column: integer? }

local RANKS = { value = 1, note = 2, warning = 3, error = 4 }
local MAX_ITERATIONS, MAX_BYTES = 4, 1000

---@param sites kiln.WatchedSite[]
---@return string
local function describe_values(sites)
   local parts = {}
   for i, site in ipairs(sites) do
      local iterations = {}
      for iteration = 1, math.min(#site.values, MAX_ITERATIONS) do
         iterations[iteration] = site.values[iteration].text
      end
      local more = site.count > #iterations and (", … (%d iterations)"):format(site.count) or ""
      parts[i] = ("%s = %s%s"):format(site.expression, table.concat(iterations, ", "), more)
   end
   return table.concat(parts, ";  ")
end

---@param finding kiln.Finding
---@return string # "race with line 7: work-item 16 wrote it here"
local function describe_other_side(finding)
   local other = assert(finding.other)
   local file = other.file == finding.file and "line " or paths.name(finding.file) .. ":"
   return ("%s with %s%s: %s"):format(finding.kind, file, finding.line, findings.other_side(other))
end

---@class kiln.MarkSources
---@field report string?
---@field warnings string?
---@field findings kiln.Finding[]?  Of the check after each save.
---@field asked_findings kiln.Finding[]?  Of the inspector's check.
---@field watched table<string, table<integer, kiln.WatchedSite[]>>

---@param tab kiln.Tab
---@param sources kiln.MarkSources
---@param is_own fun(path: string): boolean
---@return table<integer, kiln.Mark>
function marks.gather(tab, sources, is_own)
   local by_line = {}
   local function add(place, kind, text)
      if place and place.line and is_own(place.file) then
         local line = tab:map_line(place.line)
         if not by_line[line] or RANKS[kind] > RANKS[by_line[line].kind] then
            by_line[line] = { kind = kind, text = text:sub(1, MAX_BYTES), column = place.column }
         end
      end
   end
   for line in ((sources.report or "") .. "\n" .. (sources.warnings or "")):gmatch "[^\n]+" do
      local place, message = links.parse(line)
      local severity, rest = (message or ""):match "^(%a+): (.*)"
      if message == "" then
         add(place, "note", line:find "launched at " and "launched here" or "called from here")
      elseif message then
         add(place, RANKS[severity] and severity or "error", RANKS[severity] and rest or message)
      end
   end
   for _, list in ipairs { sources.asked_findings or {}, sources.findings } do
      for _, finding in ipairs(list) do
         add(finding, "error", finding.message)
         add(finding.other, "warning", finding.other and describe_other_side(finding))
      end
   end
   for file, lines in pairs(sources.watched) do
      for line, sites in pairs(lines) do
         add({ file = file, line = line }, "value", describe_values(sites))
      end
   end
   return by_line
end

return marks
