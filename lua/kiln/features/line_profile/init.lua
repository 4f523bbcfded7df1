-- The line profiler: measures some of each kernel's launches, and sums them up as lines and advice.
local Capture = require "kiln.capture"
local Program = require "kiln.features.line_profile.program"
local advice = require "kiln.features.line_profile.advice"
local builds = require "kiln.compiler.build"
local cost = require "kiln.features.line_profile.cost"
local disk_cache = require "kiln.compiler.disk_cache"
local files = require "kiln.util.files"
local kernels = require "kiln.cl.kernel"
local lines = require "kiln.features.line_profile.lines"
local measure = require "kiln.features.line_profile.measure"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local operations = require "kiln.features.profile.operations"
local region = require "kiln.cl.region"
local tally = require "kiln.features.line_profile.tally"

---The launches of one kernel with one range.
---@class kiln.LaunchSeries
---@field launches integer
---@field due integer  The next that is measured.
---@field latest kiln.WeightedMeasurement?

---@class kiln.ProfiledKernel
---@field name string
---@field is_builtin boolean
---@field series table<string, kiln.LaunchSeries>  By range.
---@field ranges integer
---@field launches integer
---@field measured kiln.WeightedMeasurement[]
---@field program kiln.CountedProgram?
---@field local_bytes integer?  Of its arguments.
---@field failure string?

---@class kiln.LineProfiler
---@field warp integer?
---@field kernels table<integer|string, kiln.ProfiledKernel>  In order, and by `key_of`.
local Profiler = {}
Profiler.__index = Profiler

local ALWAYS_MEASURED, MAX_RANGES, MAX_KERNELS = 4, 32, 500

---@param warp integer?
---@return kiln.LineProfiler
function Profiler.new(warp)
   return setmetatable({ warp = warp, kernels = {} }, Profiler)
end

---@param device integer  Its index.
---@param operation string  The key of a `kiln.ProfiledOperation`.
---@return string
function Profiler.key_of(device, operation)
   return device .. " " .. operation
end

---Notes a launch, in `stream.preview`. After the first few of a kernel and range, ever fewer are
---measured, and each stands for those up to the next.
---@param record kiln.LaunchRecord
---@return kiln.ProfiledKernel? # If this one is to be measured.
---@return kiln.LaunchSeries
function Profiler:note(record)
   local state = kernels.state(record.kernel)
   local device = state.context.device
   local key = Profiler.key_of(device.index, operations.of(record, device).key)
   local kernel = self.kernels[key]
      or { name = state.name, series = {}, ranges = 0, launches = 0, measured = {} }
   if not self.kernels[key] and #self.kernels < MAX_KERNELS then
      kernel.is_builtin = files.is_builtin(state.program.build_request.folder)
      self.kernels[key], self.kernels[#self.kernels + 1] = kernel, kernel
   end
   local range = table.concat(record.range.size, " ")
      .. "/"
      .. table.concat(record.range.group or {}, " ")
   range = (kernel.series[range] or kernel.ranges < MAX_RANGES) and range or "others"
   local series = kernel.series[range] or { launches = 0, due = 1 }
   kernel.ranges, kernel.series[range] = kernel.ranges + (kernel.series[range] and 0 or 1), series
   kernel.launches, series.launches = kernel.launches + 1, series.launches + 1
   local due = series.due
   if series.launches == due and self.kernels[key] and not kernel.failure then
      series.due = due < ALWAYS_MEASURED and due + 1 or 2 * due - 1 + due % 2 -- Odd and even in turn.
      return kernel, series
   elseif series.latest then
      series.latest.launches = series.latest.launches + 1
   end
   return nil, series
end

---A failure is kept in the kernel.
---@param kernel kiln.ProfiledKernel
---@param capture kiln.Capture  Of one of its launches.
---@param options kiln.MeasureOptions
---@return kiln.WeightedMeasurement?
function Profiler.measure(kernel, capture, options)
   local launch = capture.launches[1]
   local program = capture:unsupported_reason() or Program.of(assert(launch.build), launch.kernel)
   if type(program) == "string" then
      kernel.failure = program
      return nil
   end
   local succeeded, result = pcall(measure.launch, capture, program, options)
   if not succeeded then
      kernel.failure = tostring(result)
      return nil
   end
   kernel.program, kernel.local_bytes = program, 0
   for _, each in ipairs(program.objects) do
      local array = each.is_parameter and each.space == "local" and launch.arguments[each.position]
      kernel.local_bytes = kernel.local_bytes
         + (array and object.state(array).count * math.max(each.value_type.size, 1) or 0)
   end
   table.insert(kernel.measured, { measurement = result, launches = 1 })
   return kernel.measured[#kernel.measured]
end

---Measures a launch at once, if it is due. Call it in `stream.preview`.
---@param record kiln.LaunchRecord
---@param before (fun(): table?)?  Is called first if so, and its result is closed afterwards.
function Profiler:follow(record, before)
   if region.volume(record.range.size) == 0 then
      return
   end
   local kernel, series = self:note(record)
   if kernel then
      record.kernel.context:finish()
      local _ <close> = before and before()
      series.latest = Profiler.measure(kernel, Capture.of(record), { warp = self.warp })
   end
end

---Asking takes a build, so the answer is kept.
---@param kernel kiln.ProfiledKernel
---@param group integer
---@return kiln.KernelFacts? # If the driver tells the registers.
local function find_facts(kernel, group)
   local inspect, build = require "kiln.features.inspect", kernel.program.build
   local device = build.context.device
   if not inspect.capability(device) then
      return nil
   end
   local what = ("facts %s %d %d"):format(kernel.name, group, kernel.local_bytes)
   local key = disk_cache.key(device, what, build.options, build.source.text)
   local facts = native.serializer.decode(disk_cache.get(key) or "")
   if not facts then
      facts = inspect.facts(
         builds.plain(build),
         kernel.name,
         { group = group, local_bytes = kernel.local_bytes }
      )
      disk_cache.put(key, native.serializer.encode(facts))
   end
   return facts
end

---What a `kiln.KernelProfile` was made from.
---@class kiln.ProfileDetails
---@field tally kiln.Tally
---@field entries table<kiln.ProfiledLine, kiln.SiteTally[]>
---@field by_key table<string, kiln.ProfiledLine>
---@field has_several_ranges boolean
---@field is_gpu boolean  If not, advice is for a typical GPU.
---@field seconds number  Of one launch, by the model.

---@param kernel kiln.ProfiledKernel  That has been measured.
---@param peak kiln.Peaks?  Of its device.
---@param counted kiln.Tally?  Its tally, if the caller has that already.
---@return kiln.KernelProfile
---@return kiln.ProfileDetails
function Profiler.summarize(kernel, peak, counted)
   local program = assert(kernel.program)
   local device = program.build.context.device
   counted = counted or tally.of(program, kernel.measured)
   local largest, machine = counted.largest, cost.machine_of(device, peak)
   local facts = not kernel.is_builtin and find_facts(kernel, region.volume(largest.group)) or nil
   local profile = lines.sum(counted, counted.sites) --[[@as kiln.KernelProfile]]
   local is_gpu = device.type == "gpu"
   profile.advice = kernel.is_builtin and {}
      or advice.of(counted, is_gpu and machine or cost.TYPICAL_GPU, facts)
   local total = cost.apply(counted, machine, facts and facts.private_bytes)
   local details = {
      tally = counted,
      seconds = cost.of_kernel(total),
      has_several_ranges = kernel.ranges > 1,
      is_gpu = is_gpu,
   }
   profile.name, profile.lines, details.entries, details.by_key = kernel.name, lines.of(counted)
   profile.sample = {
      warp = counted.warp,
      group = largest.group,
      groups = largest.groups,
      sampled_groups = largest.sampled,
      truncated = largest.is_cut,
      launches = kernel.launches,
      measured_launches = #kernel.measured,
   }
   return profile, details
end

return Profiler
