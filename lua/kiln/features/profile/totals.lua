-- Accumulates spans into a profile, in bounded memory.
local Distribution = require "kiln.features.profile.distribution"
local timing = require "kiln.capture.timing"

---@class kiln.ProfileRow: kiln.TimeSummary
---@field name string
---@field program string?
---@field device integer  Its index.
---@field bytes integer?
---@field bytes_per_second number?
---@field counts kiln.KernelCounts?
---@field lines kiln.ProfiledLine[]?
---@field advice kiln.Advice[]?
---@field sample kiln.ProfileSample?

---@class kiln.ProfileGap: kiln.TimeSummary
---@field after string
---@field before string
---@field device integer

---@class kiln.ProfiledDevice
---@field index integer
---@field name string
---@field clock kiln.Clock
---@field busy number
---@field idle number  Between its first command and its last.
---@field peak kiln.Peaks?

---Plain data, as `--json` prints it. Times are in seconds.
---@class kiln.Profile
---@field file string
---@field finished boolean
---@field seconds number
---@field devices kiln.ProfiledDevice[]
---@field kernels kiln.ProfileRow[]
---@field transfers kiln.ProfileRow[]
---@field gaps kiln.ProfileGap[]
---@field builds { calls: integer, total: number }
---@field frames kiln.TimeSummary?
---@field notes string[]

---@class kiln.TotalsEntry
---@field operation kiln.ProfiledOperation
---@field times kiln.Distribution
---@field bytes integer
---@field gaps table<kiln.TotalsEntry, kiln.Distribution>  Keyed by the preceding entry.

---@class kiln.DeviceTotals
---@field entries table<string, kiln.TotalsEntry>
---@field idle number
---@field paused number
---@field first integer  Nanoseconds on the device's clock.
---@field last integer

---@class kiln.Totals: kiln.SpanSink
---@field devices table<kiln.Device, kiln.DeviceTotals>
---@field entry_count integer
---@field gap_count integer
---@field builds { calls: integer, total: number }
---@field frames kiln.Distribution
local Totals = {}
Totals.__index = Totals

local MAX_KERNELS = 500
local MAX_GAPS, GAPS_REPORTED = 500, 20

---@return kiln.Totals
function Totals.new()
   local self = { devices = {}, entry_count = 0, gap_count = 0, frames = Distribution.new() }
   self.builds = { calls = 0, total = 0.0 }
   return setmetatable(self, Totals)
end

---@param operation kiln.ProfiledOperation
---@return kiln.TotalsEntry
function Totals:entry_of(operation)
   local entries = self.devices[operation.device].entries
   if not entries[operation.key] and operation.program and self.entry_count >= MAX_KERNELS then
      operation = { key = "", name = "(other kernels)", program = "", device = operation.device }
   end
   if not entries[operation.key] then
      entries[operation.key] =
         { operation = operation, times = Distribution.new(), bytes = 0, gaps = {} }
      self.entry_count = self.entry_count + (operation.program and 1 or 0)
   end
   return entries[operation.key]
end

---@param span kiln.Span
function Totals:add_command(span)
   local device = span.track.device
   local totals = self.devices[device]
      or { entries = {}, idle = 0.0, paused = 0.0, first = span.started, last = 0 }
   self.devices[device], totals.last = totals, math.max(totals.last, span.ended)
   local entry = self:entry_of(span.operation)
   entry.times:add(span.seconds)
   entry.bytes = entry.bytes + (span.bytes or 0)
   if span.idle then
      local previous = self:entry_of(span.previous)
      totals.idle, totals.paused = totals.idle + span.idle, totals.paused + span.paused
      if not entry.gaps[previous] and self.gap_count < MAX_GAPS then
         entry.gaps[previous], self.gap_count = Distribution.new(), self.gap_count + 1
      end
      if entry.gaps[previous] then
         entry.gaps[previous]:add(span.idle)
      end
   end
end

function Totals:add_build(_, _, seconds)
   self.builds.calls, self.builds.total = self.builds.calls + 1, self.builds.total + seconds
end

---@param a kiln.TimeSummary
---@param b kiln.TimeSummary
---@return boolean
local function takes_longer(a, b)
   return a.total > b.total
end

---@param profile kiln.Profile
---@param entry kiln.TotalsEntry
local function add_rows(profile, entry)
   local operation, row = entry.operation, entry.times:summarize() --[[@as kiln.ProfileRow]]
   row.name, row.program, row.device = operation.name, operation.program, operation.device.index
   if not operation.program then
      row.bytes, row.bytes_per_second =
         entry.bytes, row.total > 0 and entry.bytes / row.total or nil
   end
   table.insert(operation.program and profile.kernels or profile.transfers, row)
   for previous, times in pairs(entry.gaps) do
      local gap = times:summarize() --[[@as kiln.ProfileGap]]
      gap.after, gap.before, gap.device = previous.operation.name, operation.name, row.device
      profile.gaps[#profile.gaps + 1] = gap
   end
end

---@return kiln.Profile # Without what only the caller knows: `file`, `finished` and `seconds`.
function Totals:summarize()
   local profile = { devices = {}, kernels = {}, transfers = {}, gaps = {}, notes = {} }
   -- A copy, because measuring the peaks builds programs after the run.
   profile.builds = { calls = self.builds.calls, total = self.builds.total }
   profile.frames = self.frames.count > 0 and self.frames:summarize() or nil
   for device, totals in pairs(self.devices) do
      profile.devices[#profile.devices + 1] = {
         index = device.index,
         name = device.name,
         clock = timing.clock_of(device),
         busy = (totals.last - totals.first) * 1e-9 - totals.idle - totals.paused,
         idle = totals.idle,
      }
      for _, entry in pairs(totals.entries) do
         add_rows(profile, entry)
      end
   end
   table.sort(profile.devices, function(a, b)
      return a.index < b.index
   end)
   for _, rows in ipairs { profile.kernels, profile.transfers, profile.gaps } do
      table.sort(rows, takes_longer)
   end
   profile.gaps = { table.unpack(profile.gaps, 1, math.min(#profile.gaps, GAPS_REPORTED)) }
   for _, device in ipairs(profile.devices) do
      if device.clock == "host" then
         local note = "%s: %s, and commands ran one at a time"
         table.insert(profile.notes, note:format(device.name, timing.FAKE_TIMERS))
      end
   end
   return profile
end

return Totals
