-- A profile as tables for a terminal.
local peaks = require "kiln.features.profile.peaks"
local text = require "kiln.util.text"
local text_table = require "kiln.util.text_table"
local units = require "kiln.util.units"

local GAPS_SHOWN = 5

---@param summary kiln.TimeSummary
---@return string # Half the interquartile range, relative to the median.
local function format_spread(summary)
   local reach = (summary.upper_quartile - summary.lower_quartile) / 2
   return summary.calls >= 5
         and summary.median > 0
         and "±" .. units.percent(reach / summary.median)
      or ""
end

---@param name string
---@param summary kiln.TimeSummary
---@param whole number
---@return string[]
local function cells_of(name, summary, whole)
   return {
      name,
      tostring(summary.calls),
      units.time(summary.total),
      whole > 0 and units.percent(summary.total / whole) or "",
      units.time(summary.median),
      format_spread(summary),
      units.time(summary.max),
   }
end

---Kernels with the same name are labelled with their programs.
---@param kernels kiln.ProfileRow[]
---@return table<kiln.ProfileRow, string>
local function name_kernels(kernels)
   local uses, names = {}, {}
   for _, row in ipairs(kernels) do
      uses[row.name] = (uses[row.name] or 0) + 1
   end
   for _, row in ipairs(kernels) do
      names[row] = uses[row.name] > 1 and ("%s (%s)"):format(row.name, row.program) or row.name
   end
   return names
end

---@generic T
---@param rows T[]
---@param device kiln.ProfiledDevice
---@return T[]
local function on_device(rows, device)
   local found = {}
   for _, row in ipairs(rows) do
      found[#found + 1] = row.device == device.index and row or nil
   end
   return found
end

---One table, so that its parts line up.
---@param profile kiln.Profile
---@param device kiln.ProfiledDevice
---@return string
local function format_times(profile, device)
   local rows = {}
   local function add_heading(title, ...)
      rows[#rows + 1] = #rows > 0 and {} or nil
      rows[#rows + 1] = { title, "calls", "total", "share", "median", "spread", "longest", ... }
   end
   local kernels, transfers =
      on_device(profile.kernels, device), on_device(profile.transfers, device)
   local names = name_kernels(kernels)
   for i, row in ipairs(kernels) do
      if i == 1 then
         add_heading("kernel", "", "")
      end
      rows[#rows + 1] = cells_of(names[row], row, device.busy)
   end
   for i, row in ipairs(transfers) do
      if i == 1 then
         add_heading("transfer", "size", "rate")
      end
      local cells = cells_of(row.name, row, device.busy)
      cells[8] = units.scaled(row.bytes, "B")
      cells[9] = row.bytes_per_second and units.scaled(row.bytes_per_second, "B/s")
      rows[#rows + 1] = cells
   end
   for i, gap in ipairs(on_device(profile.gaps, device)) do
      if i == 1 then
         add_heading "idle between"
      elseif i > GAPS_SHOWN then
         break
      end
      rows[#rows + 1] = cells_of(("%s and %s"):format(gap.after, gap.before), gap, device.idle)
   end
   return text_table(rows)
end

---@param amount number
---@return string
local function format_count(amount)
   return amount < 999.5 and ("%.4g"):format(amount) or units.scaled(amount, "")
end

---@param traffic kiln.Traffic
---@return string|false
local function format_traffic(traffic)
   return traffic.read + traffic.written > 0
      and ("%s / %s"):format(format_count(traffic.read), format_count(traffic.written))
end

---@param counts kiln.KernelCounts
---@return string|false
local function format_roof(counts)
   return counts.roof_share
         and ("%s of the %s roof"):format(units.percent(counts.roof_share), counts.bound)
      or false
end

---@param kernels kiln.ProfileRow[]
---@param device kiln.ProfiledDevice
---@return string?
local function format_counts(kernels, device)
   local SPACES = { "global", "constant", "local", "private", "image" }
   local work = { { "for each launch", "instructions", "flops", table.unpack(SPACES) } }
   local roofline = { { "roofline", "flops a byte", "bandwidth", "arithmetic", "place" } }
   local names = name_kernels(kernels)
   for _, row in ipairs(kernels) do
      local counts = row.counts
      if counts then
         ---@type (string|false)[]
         local cells = { names[row], format_count(counts.instructions) }
         cells[3] = format_count(counts.flops)
         for i, space in ipairs(SPACES) do
            cells[3 + i] = format_traffic(counts.bytes[space])
         end
         local intensity = counts.intensity
         work[#work + 1], roofline[#roofline + 1] =
            cells, {
               names[row],
               intensity and (intensity < 1 and ("%.3g"):format(intensity) or units.figures(intensity)) or false,
               counts.bytes_per_second and units.scaled(counts.bytes_per_second, "B/s") or false,
               counts.flops_per_second and units.scaled(counts.flops_per_second, "FLOP/s") or false,
               format_roof(counts),
            }
      end
   end
   local peak = device.peak
   local roofs = peak
      and ("\nPeaks: %s. The ridge point is %s flops a byte."):format(
         peaks.describe(peak),
         units.figures(peak.flops_per_second / peak.bytes_per_second)
      )
   return #work > 1
         and ("%s\nMemory is in bytes read / written.\n\n%s%s"):format(
            text_table(work),
            text_table(roofline),
            roofs or ""
         )
      or nil
end

---@param profile kiln.Profile
---@return string
return function(profile)
   local facts, frames =
      { ("%s: %s"):format(profile.file, units.time(profile.seconds)) }, profile.frames
   facts[#facts + 1] = profile.builds.calls > 0
         and ("%s in %s"):format(
            text.count(profile.builds.calls, "build"),
            units.time(profile.builds.total)
         )
      or nil
   facts[#facts + 1] = frames
      and text.trim(
         ("%s of %s %s"):format(
            text.count(frames.calls, "frame"),
            units.time(frames.median),
            format_spread(frames)
         )
      )
   facts[#facts + 1] = not profile.finished and "but the script did not finish" or nil
   local blocks = { table.concat(facts, ", ") }
   for _, device in ipairs(profile.devices) do
      blocks[#blocks + 1] = ("%s: busy for %s, idle for %s"):format(
         device.name,
         units.time(device.busy),
         units.time(device.idle)
      )
      blocks[#blocks + 1] = format_times(profile, device)
      blocks[#blocks + 1] = format_counts(on_device(profile.kernels, device), device)
   end
   blocks[#blocks + 1] = #profile.devices == 0 and "It launched no kernel and moved no data." or nil
   blocks[#blocks + 1] = #profile.notes > 0 and "note: " .. table.concat(profile.notes, "\nnote: ")
      or nil
   return table.concat(blocks, "\n\n")
end
