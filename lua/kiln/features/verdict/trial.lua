-- Runs two versions of a kernel on copies of one launch's inputs, and compares their output and
-- their speed. It works a little at a time, so that frames can come in between.
local Capture = require "kiln.capture"
local buffers = require "kiln.cl.buffer"
local builds = require "kiln.compiler.build"
local compile = require "kiln.compiler.compile"
local difference = require "kiln.capture.difference"
local estimate = require "kiln.capture.timing.estimate"
local fingerprint = require "kiln.compiler.frontend.fingerprint"
local conclusion = require "kiln.features.verdict.conclusion"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"
local timing = require "kiln.capture.timing"
local units = require "kiln.util.units"

local now = native.system.now

---The output that differs most. The code that takes it from the trial must close it.
---@class kiln.WorstOutput
---@field name string  Of the parameter.
---@field memories table<"Difference"|"Old"|"New", kiln.Memory>
local WorstOutput = {}

function WorstOutput:__close()
   for _, memory in pairs(self.memories) do
      object.release(memory)
   end
end

---@class kiln.Trial
---@field inputs kiln.Capture  Never written.
---@field launch kiln.CapturedLaunch  Its one launch.
---@field version_list kiln.VersionList?  The kernel that it compares.
---@field old kiln.Version
---@field new kiln.Version
---@field old_range table  The old version may need the range and the local arrays that it had.
---@field old_local_arrays table<integer, kiln.LocalArray>
---@field clones kiln.Capture[]  They own the memory of `work` and `kept`.
---@field outputs integer[]  Positions among the arguments.
---@field work any[]  The arguments that both versions run on.
---@field kept any[]  An earlier run's output.
---@field job thread
---@field slice_end number
---@field slowest number  Seconds of the longest launch so far.
---@field worst_output kiln.WorstOutput?
local Trial = {}
Trial.__index = Trial

local MAX_LAUNCH_SECONDS = 2
local QUICK_LAUNCH_SECONDS, RERUNS = 0.25, 3
local USUAL_SECONDS, MAX_SECONDS = 1, 4 -- Of timed launches.
local MIN_ROUNDS, MAX_ROUNDS = 3, 200
local MAX_PIXELS, MAX_SIDE, STRIP_PIXELS = 1 << 24, 16384, 1 << 16

---@param format string
---@param ... any
local function skip(format, ...)
   error({ skip_reason = format:format(...) }, 0)
end

---@param message any
---@return string # Its first line, without the place.
local function summary_of(message)
   return (tostring(message):match "^[^\n]*":gsub("^.-:%d+: ", ""))
end

---@param seconds number?
local function check_duration(seconds)
   if seconds and seconds > MAX_LAUNCH_SECONDS then
      skip("one launch takes %s, and the limit is %d s", units.time(seconds), MAX_LAUNCH_SECONDS)
   end
end

function Trial:pause()
   if now() > self.slice_end then
      coroutine.yield()
   end
end

---Whether the sketch's own builds cannot be used: they call printf, belong to another context, or
---may have program-scope variables.
---@return boolean
function Trial:needs_own_builds()
   for _, version in ipairs { self.old, self.new } do
      if
         not version.build
         or version.build.context ~= self.launch.build.context
         or version.options:find "%-cl%-std=CL[^1]"
         or fingerprint.calls(version.build, self.launch.kernel, "^printf$")
      then
         return true
      end
   end
   return false
end

---@param version kiln.Version
---@param needs_own boolean
---@param range table
---@param local_arrays table<integer, kiln.LocalArray>
---@return kiln.Variant
function Trial:variant(version, needs_own, range, local_arrays)
   local build
   if needs_own then
      build = builds.silent(self.launch.build.context, version.source, version.options)
   else
      build = builds.plain(assert(version.build))
   end
   local handle = build and Capture.find_handle(build, self.launch.kernel)
   if not handle then
      skip "it does not build with its printf calls left out"
   end
   local capture = self.clones[1]:clone(function() end)
   local launch = capture.launches[1]
   launch.handle, launch.range = handle, range
   for position, array in pairs(local_arrays) do
      launch.arguments[position] = array
   end
   return {
      build = build, -- It owns the handle.
      setup = function()
         self:copy_outputs(self.work, self.launch.arguments)
      end,
      run = function()
         return capture:run(true)[1]
      end,
   }
end

---@param target any[]
---@param source any[]
function Trial:copy_outputs(target, source)
   for _, i in ipairs(self.outputs) do
      target[i]:copy_from(source[i])
   end
end

---@param position integer
---@return boolean # Whether either version may write that argument.
function Trial:may_write(position)
   return not (self.old.parameters[position].read_only and self.new.parameters[position].read_only)
end

---@return any[] # The arguments, with new copies of all that either version may write.
function Trial:copy_arguments()
   local clone = self.inputs:clone(function(_, position)
      return self:may_write(position --[[@as integer]])
   end)
   table.insert(self.clones, clone)
   self:pause()
   return clone.launches[1].arguments
end

function Trial:find_outputs()
   local is_listed = {}
   for i, argument in ipairs(self.launch.arguments) do
      if memories.is_memory(argument) and self:may_write(i) and #argument > 0 then
         local offset = memories.state(argument).offset
         local place = ("%p %d %d"):format(memories.root(argument), offset, #argument)
         self.outputs[#self.outputs + 1], is_listed[place] = not is_listed[place] and i or nil, true
      end
   end
end

---@param variant kiln.Variant
---@return number seconds
function Trial:run(variant)
   return (timing.sample(variant, { event_device = self.launch.build.context.device }))
end

---@param memory kiln.Memory
---@return fun(first: integer, count: integer): string
function Trial:reader(memory)
   local size = memory.type.size
   local whole = native.object.class_of(memory) == "image" and memory:bytes()
   return function(first, count)
      self:pause()
      return whole and whole:sub(first * size + 1, (first + count) * size)
         or memory:bytes(first, count)
   end
end

---Compares the last run's output with the kept one.
---@param wants_grades boolean?
---@return kiln.Deviation
---@return { position: integer, found: kiln.Difference }? worst
function Trial:compare(wants_grades)
   local total, worst = { count = 0, not_finite = 0, largest = 0 }, nil
   for _, i in ipairs(self.outputs) do
      local memory = self.work[i]
      local found = difference.between(self:reader(memory), self:reader(self.kept[i]), {
         type = memory.type,
         shape = memory.shape,
         grades = wants_grades and #memory <= MAX_PIXELS,
      })
      total.count, total.not_finite = total.count + found.count, total.not_finite + found.not_finite
      total.largest = math.max(total.largest, found.absolute)
      if found.count > (worst and worst.found.count or 0) then
         worst = { position = i, found = found }
      end
   end
   return total, worst
end

---@param found kiln.Difference
function Trial:draw(found)
   local width = #found.shape > 1 and found.shape[1] or math.ceil(math.sqrt(found.total))
   local height, step = (found.total + width - 1) // width, (STRIP_PIXELS // width + 1) * width
   if not found.grades or math.max(width, height) > MAX_SIDE then
      return
   end
   local picture = buffers.new(self.launch.build.context, "uchar4", width, height)
   self.worst_output.memories.Difference = picture
   for first = 0, found.total - 1, step do
      local grades = found.grades:sub(first + 1, first + step)
      local strip = { grades = grades, total = #grades, shape = { width, 1 } }
      picture:write((difference.picture(setmetatable(strip, { __index = found }))), first)
      self:pause()
   end
end

---@param position integer
---@param found kiln.Difference
function Trial:make_worst_output(position, found)
   local worst_output = { name = self.new.parameters[position].name, memories = {} }
   self.worst_output = setmetatable(worst_output, WorstOutput)
   self:draw(found)
   for label, arguments in pairs(#found.shape == 2 and { Old = self.kept, New = self.work } or {}) do
      worst_output.memories[label] = arguments[position]:clone()
   end
end

---@param variant kiln.Variant  Its output is the kept one.
---@return kiln.Deviation # The largest deviation of further runs from it.
function Trial:variation(variant)
   local most = { count = 0, not_finite = 0, largest = 0 }
   for _ = 1, self.slowest < QUICK_LAUNCH_SECONDS and RERUNS or 1 do
      self:run(variant)
      for figure, value in pairs((self:compare())) do
         most[figure] = math.max(most[figure], value)
      end
   end
   return most
end

---@param old kiln.Variant
---@param new kiln.Variant
---@return kiln.OutputChange
function Trial:compare_output(old, new)
   self.slowest = self:run(old)
   check_duration(self.slowest)
   self:copy_outputs(self.kept, self.work)
   coroutine.yield() -- Each of the two launches may be slow.
   self.slowest = math.max(self.slowest, self:run(new))
   check_duration(self.slowest)
   local edit, worst = self:compare(true)
   if not worst then
      return { kind = #self.outputs > 0 and "unchanged" or "none" }
   end
   self:make_worst_output(worst.position, worst.found)
   local old_variation = self:variation(old)
   self:run(new)
   self:copy_outputs(self.kept, self.work)
   local atomics = {
      old = fingerprint.calls(assert(self.old.build), self.launch.kernel, "^atom"),
      new = fingerprint.calls(assert(self.new.build), self.launch.kernel, "^atom"),
   }
   return conclusion.output(edit, old_variation, self:variation(new), atomics)
end

---@param old kiln.Variant
---@param new kiln.Variant
---@return kiln.SpeedChange
function Trial:compare_speed(old, new)
   local spent, next_check = 0, conclusion.SURE_ROUNDS
   local samples = timing.interleave(2, function(i)
      local start, seconds = now(), self:run(i == 1 and old or new)
      spent = spent + now() - start
      if self.slowest > QUICK_LAUNCH_SECONDS then
         coroutine.yield()
      end
      return seconds
   end, function(samples, round)
      local allowed = round < conclusion.SURE_ROUNDS and MAX_SECONDS or USUAL_SECONDS
      if round == MAX_ROUNDS or round >= MIN_ROUNDS and spent > allowed then
         return true
      elseif round == next_check then
         next_check = round * 2
         if conclusion.speed(samples[1], samples[2]).is_settled then
            return true
         end
      end
      self:pause()
   end)
   self.old.seconds = estimate.median(samples[1]).median
   self.new.seconds = estimate.median(samples[2]).median
   return conclusion.speed(samples[1], samples[2])
end

---@return kiln.Verdict
function Trial:evaluate()
   check_duration(math.max(self.old.seconds or 0, self.new.seconds or 0))
   self:find_outputs()
   self.work, self.kept = self:copy_arguments(), self:copy_arguments()
   local needs_own = self:needs_own_builds()
   local old = self:variant(self.old, needs_own, self.old_range, self.old_local_arrays)
   local new = self:variant(self.new, needs_own, self.launch.range, {})
   local verdict = { output = self:compare_output(old, new) }
   verdict.speed = self:compare_speed(old, new)
   local old_size = text.shape(self.old_range)
   if verdict.output.deviation and old_size ~= text.shape(self.launch.range) then
      verdict.remark = "the old range was " .. old_size
   end
   return verdict
end

---@param inputs kiln.Capture  A clone of a launch of the new version. The trial closes it.
---@param old kiln.Version
---@param new kiln.Version
---@param has_own_range boolean?  The old version runs with the range that it last had.
---@return kiln.Trial
function Trial.start(inputs, old, new, has_own_range)
   local launch = inputs.launches[1]
   local self =
      { inputs = inputs, launch = launch, old = old, new = new, clones = {}, outputs = {} }
   self.old_range = has_own_range and Capture.range_of(old.range) or launch.range
   self.old_local_arrays, self.slice_end = has_own_range and old.local_arrays or {}, 0
   self.job = compile.in_background(function()
      return pcall(self.evaluate, self)
   end)
   return setmetatable(self, Trial)
end

---Call between frames. It returns after about `seconds`, or one launch of each version.
---@param seconds number
---@return kiln.Verdict? # At the end.
function Trial:advance(seconds)
   local _ <close> = stream.mute()
   self.slice_end = now() + seconds
   local _, succeeded, result = assert(coroutine.resume(self.job))
   local finding = stream.find_cause() -- Otherwise the next frame would report the fault.
   if finding then
      return { skip_reason = "it failed on the copies: " .. summary_of(finding) }
   elseif coroutine.status(self.job) == "dead" then
      return (succeeded or type(result) == "table") and result
         or { skip_reason = summary_of(result) }
   end
end

function Trial:close()
   coroutine.close(self.job)
   local _ <close> = self.worst_output
   self.inputs:close()
   for _, clone in ipairs(self.clones) do
      clone:close()
   end
end
Trial.__close = Trial.close

return Trial
