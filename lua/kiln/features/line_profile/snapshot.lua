-- Copies of the first launch of each kernel in a frame, to be measured after it.
local Capture = require "kiln.capture"
local Profiler = require "kiln.features.line_profile"
local files = require "kiln.util.files"
local kernels = require "kiln.cl.kernel"
local peaks = require "kiln.features.profile.peaks"
local picks = require "kiln.features.debugger.picks"
local region = require "kiln.cl.region"
local stream = require "kiln.cl.stream"

---@class kiln.FrameSnapshot
---@field launches { name: string, capture: kiln.Capture?, failure: string? }[]
---@field has table<kiln.Kernel, true>
---@field bytes integer
local Snapshot = {}
Snapshot.__index = Snapshot

local MAX_KERNELS, MEMORY_SHARE = 32, 4

---@return kiln.FrameSnapshot
function Snapshot.new()
   return setmetatable({ launches = {}, has = {}, bytes = 0 }, Snapshot)
end

---@private
---@param record kiln.LaunchRecord
function Snapshot:add(record)
   local capture, context = Capture.of(record), record.kernel.context
   local launch = { name = capture.launches[1].kernel, failure = capture:unsupported_reason() }
   if self.bytes + capture.bytes > context.device.global_mem_size // MEMORY_SHARE then
      launch.failure = "copies of the frame's memory would not fit; use `kiln profile --lines`"
   elseif not launch.failure then
      context:finish()
      launch.capture, self.bytes = capture:clone(), self.bytes + capture.bytes
      context:finish()
   end
   table.insert(self.launches, launch)
end

---@return table # Close it to stop.
function Snapshot:observe()
   return stream.preview(function(record)
      if region.volume(record.range.size) == 0 then
         return
      end
      local is_new = not self.has[record.kernel] and #self.launches < MAX_KERNELS
      self.has[record.kernel] = true
      if
         is_new and not files.is_builtin(kernels.state(record.kernel).program.build_request.folder)
      then
         self:add(record)
      end
   end)
end

---Call it in `compile.in_background`. It yields between kernels too.
---@param wants_pictures boolean?
---@return kiln.ShownProfile[] # The slowest first.
function Snapshot:measure(wants_pictures)
   local list = {}
   for i, launch in ipairs(self.launches) do
      local kernel, capture =
         { name = launch.name, launches = 1, ranges = 1, measured = {}, failure = launch.failure },
         launch.capture
      local shape = capture and wants_pictures and { picks.picture_shape(capture.launches[1], {}) }
         or nil
      local measured = capture and Profiler.measure(kernel, capture, { picture = shape })
      list[i] = { name = launch.name, failure = kernel.failure, rank = i }
      if measured then
         list[i].profile, list[i].details =
            Profiler.summarize(kernel, peaks.cached(kernel.program.build.context.device))
         list[i].picture = measured.measurement.picture
      end
      coroutine.yield()
   end
   table.sort(list, function(a, b)
      local left, right = a.details and a.details.seconds or 0, b.details and b.details.seconds or 0
      return left > right or left == right and a.rank < b.rank
   end)
   return list
end

function Snapshot:close()
   for _, launch in ipairs(self.launches) do
      local _ <close> = launch.capture
   end
end
Snapshot.__close = Snapshot.close

return Snapshot
