-- A line profile as text: the source with a margin, and advice.
local text = require "kiln.util.text"
local text_table = require "kiln.util.text_table"
local units = require "kiln.util.units"

local report = {}

local MAX_FINDINGS, GOOD_SHARE = 5, 0.9

---@param amount number
---@return string
function report.count(amount)
   return amount < 9999.5 and ("%.4g"):format(amount) or units.scaled(amount, "")
end

---@param fraction number?
---@return string|false
local function percent(fraction)
   return fraction and ("%.0f%%"):format(100 * fraction) or false
end

---The figures of a line, each false if it has none.
---@param line kiln.ProfiledLine
---@return table<string, string|false>
function report.figures(line)
   local flops, bytes = line.flops.half + line.flops.float + line.flops.double, 0
   for space, traffic in pairs(line.bytes) do
      bytes = bytes + (space ~= "private" and traffic.read + traffic.written or 0)
   end
   local doubles = line.flops.double == 0 and ""
      or line.flops.double == flops and " (double)"
      or (" (%s double)"):format(report.count(line.flops.double))
   local has_stride = line.stride and line.stride ~= 0 and line.stride ~= 1
   return {
      cost = line.cost >= 0.0005 and units.percent(line.cost),
      executions = line.executions > 0 and report.count(line.executions) or "never",
      active = percent(line.active_lanes),
      coalescing = percent(line.coalescing),
      stride = has_stride and ("%.6g"):format(line.stride) or false,
      conflicts = line.bank_conflicts and ("%.3g"):format(line.bank_conflicts) or false,
      flops = flops > 0 and report.count(flops) .. doubles,
      bytes = bytes > 0 and report.count(bytes),
   }
end

local COLUMNS =
   { "cost", "executions", "active", "coalescing", "stride", "conflicts", "flops", "bytes" }

local PHRASES = { cost = "%s of the time", executions = "%s executions", active = "%s active" }
PHRASES.coalescing, PHRASES.stride, PHRASES.conflicts =
   "%s coalesced", "stride %s", "%s-way conflicts"
PHRASES.flops, PHRASES.bytes = "%s flops", "%s bytes"

---@param line kiln.ProfiledLine
---@param only_faults boolean?
---@return string
function report.describe(line, only_faults)
   local figures, parts = report.figures(line), {}
   local is_fault = {
      active = (line.active_lanes or 1) < GOOD_SHARE,
      conflicts = (line.bank_conflicts or 1) * GOOD_SHARE > 1,
   }
   is_fault.coalescing = (line.coalescing or 1) < GOOD_SHARE
   is_fault.stride = is_fault.coalescing
   for _, column in ipairs(COLUMNS) do
      local figure = figures[column]
      local is_shown = figure and (not only_faults or is_fault[column])
      parts[#parts + 1] = is_shown and PHRASES[column]:format(figure) or nil
   end
   return line.executions == 0 and "never ran" or table.concat(parts, ", ")
end

---@param sample kiln.ProfileSample
---@return string? # What is not exact.
function report.caveat(sample)
   local parts = {}
   if sample.measured_launches < sample.launches then
      parts[1] = ("%d of its %d launches were measured"):format(
         sample.measured_launches,
         sample.launches
      )
   end
   if sample.sampled_groups < sample.groups or sample.truncated then
      parts[#parts + 1] = ("active lanes, coalescing and conflicts are from %sa sample of %d of its %s"):format(
         sample.truncated and "the first part of " or "",
         sample.sampled_groups,
         text.count(sample.groups, "work-group")
      )
   end
   return parts[1] and table.concat(parts, ", and ")
end

---@param profile kiln.KernelProfile
---@return string? # "blur.cl:4, 7-9", where a span has no line that ran.
function report.never_run(profile)
   local spans, open, parts, file = {}, nil, {}, nil
   for _, line in ipairs(profile.lines) do
      open = line.executions == 0 and open and open.file == line.file and open or nil
      if line.executions == 0 and not open then
         open = { file = line.file, first = line.line }
         spans[#spans + 1] = open
      end
      if open then
         open.last = line.line
      end
   end
   for i, span in ipairs(spans) do
      parts[i] = (span.file ~= file and span.file .. ":" or "")
         .. span.first
         .. (span.last > span.first and "-" .. span.last or "")
      file = span.file
   end
   return parts[1] and table.concat(parts, ", ")
end

---@param program kiln.CountedProgram
---@return integer[] # The lines of the kernel and of what it calls, in the source's text.
local function list_shown(program)
   local spans, source, shown = {}, program.build.source, {}
   for _, site in ipairs(program.sites) do
      spans[site.frame] = math.max(spans[site.frame] or 0, site.line)
   end
   for frame, last in pairs(spans) do
      for line = program.sites[frame].line, #source.lines do
         if line > last and not source.lines[line]:find "^%s*[})][%s});]*$" then
            break
         end
         shown[line] = true
      end
   end
   local list = {}
   for line in ipairs(source.lines) do
      list[#list + 1] = shown[line] and line
   end
   return list
end

---@param profile kiln.KernelProfile
---@param details kiln.ProfileDetails
---@return string
function report.source(profile, details)
   local program, rows, texts, file =
      details.tally.program, { { table.unpack(COLUMNS) } }, { "" }, nil
   rows[1][#COLUMNS + 1] = "line"
   for _, number in ipairs(list_shown(program)) do
      local place, row = program:locate(number), {}
      local line = details.by_key[program:key_of(number)]
      local figures = line and report.figures(line) or {}
      if place.path ~= file then
         file, rows[#rows + 1], texts[#rows + 1] =
            place.path, { [#COLUMNS + 1] = "-" }, "── " .. place.path
      end
      for i, column in ipairs(COLUMNS) do
         row[i] = figures[column] or false
      end
      row[#COLUMNS + 1] = tostring(place.line)
      rows[#rows + 1], texts[#rows + 1] =
         row, text.to_utf8(program.build.source.lines[number]):gsub("\t", "    "):gsub("%c", " ")
   end
   local sample, printed = profile.sample, text.lines(text_table(rows, 0))
   for i, margin in ipairs(printed) do
      printed[i] = (texts[i]:find "^──" and margin:sub(1, -2) .. "   " or margin .. "  ")
         .. texts[i]
      printed[i] = printed[i]:gsub("%s+$", "")
   end
   local never, caveat = report.never_run(profile), report.caveat(sample)
   printed[#printed + 1] = never and "Never ran: " .. never
   printed[#printed + 1] = caveat and caveat:gsub("^%l", string.upper) .. "."
   return ("%s(), %s %s of %s%s, in warps of %d\n%s"):format(
      profile.name,
      details.has_several_ranges and "for the mean of several ranges, such as" or "for one launch:",
      text.count(sample.groups, "work-group"),
      text.shape(sample.group),
      details.tally.largest.has_group and "" or " (it names no `group`)",
      sample.warp,
      table.concat(printed, "\n")
   )
end

---@param finding kiln.Advice
---@return string
function report.gain(finding)
   return (finding.gain < 9.5 and "%.1f" or "%.0f"):format(finding.gain) .. "×"
end

---@param list { profile: kiln.KernelProfile, seconds: number, is_gpu: boolean }[]  With each kernel's total time.
---@return string
function report.advice(list)
   local findings, printed = {}, {}
   for _, each in ipairs(list) do
      for _, finding in ipairs(each.profile.advice) do
         findings[#findings + 1] = {
            finding = finding,
            of = each,
            saved = each.seconds * (1 - 1 / finding.gain),
            rank = #findings,
         }
      end
   end
   table.sort(findings, function(a, b)
      return a.saved > b.saved or a.saved == b.saved and a.rank < b.rank
   end)
   for i = 1, math.min(#findings, MAX_FINDINGS) do
      local finding, of = findings[i].finding, findings[i].of
      printed[i] = ("%s:%d: %s.\n  %s\n  Likely gain for %s()%s: %s."):format(
         finding.file,
         finding.line,
         finding.message,
         finding.remedy,
         of.profile.name,
         of.is_gpu and "" or " on a GPU",
         report.gain(finding)
      )
   end
   return printed[1] and "Advice\n" .. table.concat(printed, "\n")
      or "No advice: nothing stands out."
end

return report
