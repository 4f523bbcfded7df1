-- kiln capture --list
local SharedFile = require "kiln.features.capture.shared_file"
local messages = require "kiln.cli.messages"
local text = require "kiln.util.text"
local text_table = require "kiln.util.text_table"
local units = require "kiln.util.units"

---@class kiln.CaptureList: kiln.CaptureMode
---@field application kiln.Application
---@field timings table<kiln.AppKernel, kiln.SharedFile>
local List = { is_timed = true }
List.__index = List

---`Timing` in src/layer/timing.c.
local HEAD, RANGE, BINS_PER_OCTAVE, OCTAVES = ("i8"):rep(5), ("i8"):rep(8), 128, 44
local BINS_AT = HEAD:packsize() + 2 * RANGE:packsize()

---@param application kiln.Application
---@return kiln.CaptureList
function List.new(application)
   return setmetatable({ application = application, timings = {} }, List)
end

---@param kernel kiln.AppKernel
---@return kiln.KernelPlan
function List:plan(kernel)
   local application = self.application
   self.timings[kernel] =
      SharedFile.new(application.folder, BINS_AT + 8 * BINS_PER_OCTAVE * OCTAVES)
   return { counter = application:counter(true), timing = self.timings[kernel] }
end

---@param bytes string
---@param index integer  0 for the smallest, 1 for the largest.
---@return string size
---@return string group
local function read_range(bytes, index)
   local range = { RANGE:unpack(bytes, HEAD:packsize() + index * RANGE:packsize() + 1) }
   local axes = math.min(range[2], 3)
   local group = range[6] > 0 and text.shape { table.unpack(range, 6, 5 + axes) } or "driver's"
   return text.shape { table.unpack(range, 3, 2 + axes) }, group
end

---@param bytes string
---@return number? seconds
local function read_median(bytes)
   local counts, total =
      { string.unpack(("i8"):rep(BINS_PER_OCTAVE * OCTAVES), bytes, BINS_AT + 1) }, 0
   counts[#counts] = nil
   for _, count in ipairs(counts) do
      total = total + count
   end
   local function time_of(rank)
      for bin, count in ipairs(counts) do
         rank = rank - count
         if rank <= 0 then
            local octave, step = (bin - 1) // BINS_PER_OCTAVE, (bin - 1) % BINS_PER_OCTAVE
            return 2.0 ^ octave * (1 + (step + 0.5) / BINS_PER_OCTAVE) * 1e-9
         end
      end
   end
   return total > 0 and (time_of((total + 1) // 2) + time_of(total // 2 + 1)) / 2 or nil
end

---@param kernel kiln.AppKernel
---@param bytes string
---@return table
local function read_row(kernel, bytes)
   local launches, first, weight, nanoseconds, is_sampled = HEAD:unpack(bytes)
   local smallest, small_group = read_range(bytes, 0)
   local largest, group = read_range(bytes, 1)
   local total = nanoseconds * 1e-9 * launches / math.max(weight, 1)
   local mark = (is_sampled ~= 0 or weight ~= launches) and "~" or ""
   local median = launches == 1 and total > 0 and total or launches > 1 and read_median(bytes)
   return {
      kernel.name,
      smallest == largest and largest or ("%s to %s"):format(smallest, largest),
      small_group == group and group or ("%s to %s"):format(small_group, group),
      tostring(launches),
      tostring(first),
      median and mark .. units.time(total) or "unknown",
      median and mark .. units.time(median) or "unknown",
      kernel = kernel,
      launches = launches,
      first = first,
      total = total,
   }
end

---Marks the rows of one name with the macros in which their builds differ, or else with a number.
---@param rows table[]
local function tell_builds_apart(rows)
   local by_name = {}
   for _, row in ipairs(rows) do
      local same = by_name[row[1]] or { counts = {} }
      by_name[row[1]], same[#same + 1] = same, row
      for _, line in ipairs((row.kernel.program.request or {}).defines or {}) do
         same.counts[line] = (same.counts[line] or 0) + 1
      end
   end
   for name, same in pairs(by_name) do
      for number, row in ipairs(#same > 1 and same or {}) do
         local own = {}
         for _, line in ipairs((row.kernel.program.request or {}).defines or {}) do
            own[#own + 1] = same.counts[line] < #same and line:gsub("^#define (%S+) ", "%1=") or nil
         end
         row[1] = ("%s (%s)"):format(
            name,
            own[1] and text.fit_start(table.concat(own, " "), 24) or "build " .. number
         )
      end
   end
end

function List:finish()
   local rows = {}
   for kernel, timing in pairs(self.timings) do
      local row = read_row(kernel, timing:read())
      rows[#rows + 1] = row.launches > 0 and row or nil
   end
   table.sort(rows, function(a, b)
      return a.total > b.total or a.total == b.total and a.first < b.first
   end)
   if #rows == 0 then
      return self.application.say(
         "%s loaded OpenCL, but launched no kernel",
         self.application.words[1]
      )
   end
   tell_builds_apart(rows)
   table.insert(
      rows,
      1,
      { "kernel", "global size", "group", "launches", "first", "total", "median" }
   )
   messages.report(text_table(rows, 3))
end

return List
