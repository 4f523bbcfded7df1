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
---@class kiln.Trial
---@field steps { kernel: kiln.Kernel, range: table, arguments: table, count: integer? }[]
---@field saved table<kiln.Memory, kiln.SavedArgument>
---@field written kiln.SavedArgument[]?  Known once it has run.
---@field names table<integer, string>  A parameter that each memory is given to.

---@type string, kiln.Context, table[]
local folder, context, described
---@type table<integer, kiln.Memory>, table<integer, kiln.Memory>
local working, pristine = {}, {}
---@type kiln.Trial?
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
---@return kiln.Trial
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

---@param trial kiln.Trial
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

---Runs it under guards, on all memory as the script left it.
---@param trial kiln.Trial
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
   or_fail("refused", launch, trial)
   local finding = or_fail("crashed", stream.settle)
   if finding then
      error { status = "wrong", reason = finding }
   end
end

---@param trial kiln.Trial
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
---@param trial kiln.Trial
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

---@param trial kiln.Trial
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
   local has_timers = timing.clock_of(context.device) == "device"
   local elapsed, on_device = native.system.now() - started, 0
   for _, event in ipairs(events) do
      on_device = has_timers and on_device + event:duration() or 0
      event:release()
   end
   return math.max(has_timers and on_device or elapsed, 1e-9)
end

---@type table<string, fun(order: table): table>
local orders = {}

---Other workers are busy meanwhile. A CPU's driver compiles most at the first launch, so that
---belongs here; on a GPU it would run beside another's timing.
function orders.prepare(order)
   current = nil
   collectgarbage()
   current = build(order.job)
   if order.runs_early then
      run_guarded(current)
   end
   return { is_ready = true }
end

---No other worker uses the device meanwhile.
function orders.measure(order)
   local trial = assert(current)
   if not trial.written then
      run_guarded(trial)
   end
   if order.is_reference then
      order.checks = set_reference(trial, order.checks)
   end
   check_outputs(trial, order)
   local result = sampling.screen(function()
      return time_once(trial)
   end, order.best)
   result.checks = order.is_reference and order.checks or nil
   return result
end

---Times the finalists in turns, and checks them twice more, in case they are right only by luck.
function orders.race(order)
   local trials = {}
   for i, job in ipairs(order.jobs) do
      Worker.send { at = i }
      trials[i] = build(job)
      run_guarded(trials[i])
      check_outputs(trials[i], order)
   end
   local timings = sampling.race(#trials, function(i, is_first)
      Worker.send { at = i }
      local seconds = time_once(trials[i])
      if is_first then
         check_outputs(trials[i], order)
      end
      return seconds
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
