-- The Kiln that builds, checks and times candidates for another, one order to a line of its input.
-- A candidate may take it down; `pool.lua` then starts the next.
local Worker = require "kiln.tools.worker"
local compile = require "kiln.core.compiler.compile"
local contexts = require "kiln.core.context"
local difference = require "kiln.tools.difference"
local errors = require "kiln.core.errors"
local files = require "kiln.core.files"
local guards = require "kiln.core.guards"
local kernels = require "kiln.core.kernel"
local native = require "kiln.native"
local plain = require "kiln.tools.plain"
local programs = require "kiln.core.program"
local sampling = require "kiln.tools.tune.sampling"
local saved_launch = require "kiln.tools.saved_launch"
local stream = require "kiln.core.stream"
local timing = require "kiln.tools.timing"

---A job that has been built.
---@class kiln.TuneTrial
---@field steps { kernel: kiln.Kernel, range: table, arguments: table, count: integer? }[]
---@field saved table<kiln.Memory, kiln.SavedArgument>
---@field written kiln.SavedArgument[]?  Known once it has run.
---@field names table<integer, string>  A parameter that each memory is given to.

local LONG_RUN = 0.005
local POCL_SMALL_GRID = 65535 -- It compiles other code from this size up.

---@type string, kiln.Context, table[]
local folder, context, described
---@type table<integer, kiln.Memory>, table<integer, kiln.Memory>
local working, pristine = {}, {}
---@type kiln.TuneTrial?
local current

---@param name string
---@return string
local function read(name)
   return assert(files.read(folder .. "/" .. name, saved_launch.MAX_BYTES))
end

---@param saved kiln.SavedArgument
---@return any
local function restore_argument(saved)
   local number = saved.memory
   if number and not working[number] then
      local memory =
         saved_launch.restore_memory(context, described[number], read(described[number].file))
      working[number], pristine[number] = memory, memory:clone()
   end
   return saved_launch.restore_argument(context, saved, working)
end

---Runs `action`, and turns its error into the verdict on a candidate.
---@param status string
---@param action function
---@param ... any
---@return any
local function or_fail(status, action, ...)
   local succeeded, result = pcall(action, ...)
   if not succeeded then
      native.recovery.check_devices()
      error({ status = status, reason = tostring(result) })
   end
   return result
end

---@param job kiln.TuneJob
---@return kiln.TuneTrial
local function build(job)
   local trial, built = { steps = {}, saved = {}, names = {} }, {}
   for i, program in ipairs(job.programs) do
      local source = plain.to_source(program.source)
      built[i] = or_fail("unbuilt", programs.from_source, context, source, program.options)
   end
   for i, launch in ipairs(job.launches) do
      local step = { range = launch.range, arguments = {}, count = launch.count }
      step.kernel = or_fail("unbuilt", function()
         return built[launch.program][launch.kernel]
      end)
      for key, saved in pairs(launch.arguments) do
         step.arguments[key] = restore_argument(saved)
         trial.saved[step.arguments[key]] = saved.memory and saved
      end
      step.range.event, trial.steps[i] = true, step
      if not step.count then
         step.arguments[1] = step.range
      end
   end
   return trial
end

---@param trial kiln.TuneTrial
---@return kiln.Event[]
local function launch(trial)
   local events = {}
   for i, step in ipairs(trial.steps) do
      events[i] = step.count
            and step.kernel(step.range, table.unpack(step.arguments, 1, step.count))
         or step.kernel(step.arguments)
   end
   return events
end

---@param events kiln.Event[]  They are released.
---@return number? # Nil if the driver's timers are fake.
local function device_seconds(events)
   local seconds = timing.clock_of(context.device) == "device" and 0 or nil
   for _, event in ipairs(events) do
      seconds = seconds and seconds + event:duration()
      event:release()
   end
   return seconds
end

---Runs it under guards, on all memory as the script left it.
---@param trial kiln.TuneTrial
---@return number? seconds  If it ran long enough for a first run to count as a timing.
local function run_guarded(trial)
   for number, memory in pairs(working) do
      memory:copy_from(pristine[number])
   end
   local seen = {}
   trial.written = {}
   local _ <close> = stream.preview(function(record)
      for i, parameter in ipairs(kernels.state(record.kernel).parameters) do
         local saved = trial.saved[record.arguments[i]]
         if saved and not parameter.read_only and not seen[record.arguments[i]] then
            trial.names[saved.memory], seen[record.arguments[i]] = parameter.name, true
            table.insert(trial.written, saved)
         end
      end
   end)
   local events = or_fail("refused", launch, trial)
   local finding = or_fail("crashed", stream.settle)
   if finding then
      error { status = "wrong", reason = finding }
   end
   local seconds = device_seconds(events)
   return seconds and seconds >= LONG_RUN and seconds or nil
end

---@param trial kiln.TuneTrial
---@param order table
local function check_outputs(trial, order)
   for _, check in ipairs(order.checks) do
      local output = restore_argument(check.output)
      local found = difference.between(output, read(check.file), { tolerance = order.tolerance })
      if found.count > 0 then
         local name = trial.names[check.output.memory] or "output"
         error { status = "wrong", reason = difference.describe(found, name) }
      end
   end
end

---Makes what a trial has written the reference, where the script gave none.
---@param trial kiln.TuneTrial
---@param checks kiln.TuneCheck[]?
---@return kiln.TuneCheck[]
local function set_reference(trial, checks)
   if not checks then
      checks = {}
      for i, saved in ipairs(trial.written) do
         checks[i] = { output = saved, file = ("expected-%d.bin"):format(i), is_pending = true }
      end
   end
   for _, check in ipairs(checks) do
      if check.is_pending then
         local bytes = restore_argument(check.output):bytes()
         assert(files.replace(folder .. "/" .. check.file, bytes, { durable = false }))
         check.is_pending = nil
      end
   end
   return checks
end

---@param trial kiln.TuneTrial
---@return number seconds
local function time_once(trial)
   local _ <close> = stream.mute()
   for _, saved in ipairs(trial.written) do
      working[saved.memory]:copy_from(pristine[saved.memory])
   end
   context:finish()
   local started = native.system.now()
   local events = or_fail("refused", launch, trial)
   or_fail("crashed", context.finish, context)
   local elapsed = native.system.now() - started
   return math.max(device_seconds(events) or elapsed, 1e-9)
end

---PoCL compiles at the first launch. One group is enough for that, if it cannot tell that it is alone.
---@param trial kiln.TuneTrial
---@return boolean has_run
local function run_first_group(trial)
   local step = trial.steps[1]
   local range, code = step.range, kernels.state(step.kernel).program.build.source.text
   if #trial.steps > 1 or not range.group or not compile.is_pocl(context.device) then
      return false
   end
   for _, word in ipairs { "get_global_size", "get_num_groups", "get_global_linear_id" } do
      if code:find(word, 1, true) then
         return false
      end
   end
   local sizes = { table.unpack(range) }
   for _, size in ipairs(sizes) do
      if type(size) ~= "number" or size >= POCL_SMALL_GRID then
         return false
      end
   end
   for axis, size in ipairs(sizes) do
      local side = type(range.group) == "table" and range.group[axis] or range.group
      range[axis] = type(side) == "number" and math.min(side, size) or size
   end
   pcall(run_guarded, trial) -- The whole run will find the same fault, in the script's terms.
   table.move(sizes, 1, #sizes, 1, range)
   trial.written = nil
   return true
end

---@type table<string, fun(order: table): table>
local orders = {}

---Other workers are busy meanwhile. A CPU's driver compiles most at the first launch, so that
---belongs here; on a GPU it would run beside another's timing.
function orders.prepare(order)
   current = nil
   collectgarbage()
   current = build(order.job)
   if order.runs_early and not run_first_group(current) then
      run_guarded(current)
   end
   return { is_ready = true }
end

---No other worker uses the device meanwhile.
function orders.measure(order)
   local trial = assert(current)
   local first = not trial.written and run_guarded(trial) or nil
   if order.is_reference then
      order.checks = set_reference(trial, not order.checks_all and order.checks or nil)
   end
   check_outputs(trial, order)
   local result = sampling.screen(function()
      return time_once(trial)
   end, order.best, first)
   result.checks = order.is_reference and order.checks or nil
   return result
end

---Times the finalists in turns, and checks them again, in case they were right only by luck.
function orders.race(order)
   local trials = {}
   local timings = sampling.race(#order.jobs, function(i)
      Worker.send { at = i }
      local first
      if not trials[i] then
         trials[i] = build(order.jobs[i])
         first = run_guarded(trials[i])
         check_outputs(trials[i], order)
      end
      return first or time_once(trials[i])
   end)
   return { timings = timings }
end

---@param parcel_folder string
return function(parcel_folder)
   folder, context, compile.saves_builds = parcel_folder, contexts.default(), false
   ---@diagnostic disable-next-line: duplicate-set-field
   function errors.warn() end -- The winner's warnings appear when the script gets it.
   guards.enable()
   Worker.send { has_started = true, device = context.device.name }
   for line in io.stdin:lines() do
      local order = plain.decode(line)
      described = order.memories
      local succeeded, result = pcall(orders[order.name], order)
      if not succeeded then
         stream.find_cause() -- What is left of it must not be held against the next.
      end
      Worker.send(type(result) == "table" and result or { error = tostring(result) })
   end
end
