-- The debugger: a position in one work-item's record, and the ways to move it. The window, the
-- terminal and the Debug Adapter Protocol are views of this. Its methods raise messages for the user.
local Breakpoints = require "kiln.features.debugger.breakpoints"
local Record = require "kiln.features.debugger.trace.record"
local expressions = require "kiln.features.debugger.expressions"
local stack = require "kiln.features.debugger.stack"
local text = require "kiln.util.text"
local values = require "kiln.features.debugger.trace.values"
local writers = require "kiln.features.debugger.writers"

---@class kiln.Debugger
---@field recording kiln.LaunchRecording
---@field breakpoints kiln.Breakpoints
---@field command kiln.RecordedCommand
---@field record kiln.ItemRecord
---@field program kiln.TracedProgram
---@field position integer  The clock of a step or a return.
---@field events kiln.Events  A window that has the position.
---@field frames kiln.StackFrame[]
---@field stop kiln.Stop
---@field searches_range boolean?  No work-item was chosen, so a breakpoint may go on to another.
---@field has_moved boolean?  Until then, a breakpoint at the first statement is still ahead.
local Debugger = {}
Debugger.__index = Debugger

---Call `open` or `jump` next.
---@param recording kiln.LaunchRecording
---@param breakpoints kiln.Breakpoints
---@return kiln.Debugger
function Debugger.new(recording, breakpoints)
   return setmetatable({ recording = recording, breakpoints = breakpoints }, Debugger)
end

---@param position integer
---@param stop kiln.Stop?
function Debugger:arrive(position, stop)
   local events = self.record:window(position)
   self.position, self.events, self.frames = position, events, stack.frames(events, position)
   self.stop, self.has_moved = stop or { reason = "step", clock = position }, true
end

---@private
---@param from integer
---@return integer? # The first step from there on.
function Debugger:step_from(from)
   return self.record:find { sites = self.program:sites_of_kind "step", from = from, nth = 1 }
end

---Stands before an event, in its statement.
---@param stop kiln.Stop
function Debugger:show(stop)
   local record, clock = self.record, stop.clock
   local site = record:at(clock).site
   local stops = self.program:select("stops of " .. site.frame, function(other)
      return other.splice and other.frame == site.frame
   end)
   local entered = record:window(clock):last(site.frame, clock + 1)
   local position = record:find { sites = stops, from = entered, to = clock + 1 }
   self:arrive(position or assert(self:step_from(clock)), stop)
end

---@param moment kiln.Moment
---@param reason string
---@param message string?
function Debugger:jump(moment, reason, message)
   if self.program ~= moment.record.program then
      self.breakpoints:remove(function(breakpoint)
         return breakpoint.watched
      end)
   end
   self.command, self.record, self.program = moment.command, moment.record, moment.record.program
   self:show { reason = reason, clock = moment.clock, text = message }
end

---Stands before a work-item's first statement.
---@param command kiln.RecordedCommand
---@param item integer[]?  By default, the first.
function Debugger:open(command, item)
   local replay = writers.open(command)
   local range = replay.range
   item = item or replay:item_of(0)
   if not replay:has_item(item) then
      local ends = { table.concat(replay:item_of(0), ","), "" }
      ends[2] = table.concat(replay:item_of(range.size[1] * range.size[2] * range.size[3] - 1), ",")
      local message = "%s() has no work-item %s; its range is %s, from %s to %s"
      error(
         message:format(
            command.kernel,
            table.concat(item, ","),
            text.shape(replay.launch.range),
            table.unpack(ends)
         ),
         0
      )
   end
   local record = Record.new(replay, replay:item_of(replay:rank_of(item)))
   self:jump({ command = command, record = record, clock = 0 }, "start")
   self.has_moved = false
end

---@private
function Debugger:reach_end()
   local record = self.record
   local last = assert(record:find { sites = self.program:sites_of_kind "step" })
   self:arrive(last, {
      reason = record.has_finished and "end" or "limit",
      clock = record.length - 1,
      text = not record.has_finished and record:describe_limit() or nil,
   })
end

---Moves to a position, or to the end, unless something stops it on the way.
---@private
---@param plan fun(): integer?
function Debugger:run_forward(plan)
   if self.stop.reason == "limit" then
      self.record:extend(self.record.max_turns * 4)
   end
   local goal, stop = plan(), self.stop
   local has_passed = stop.reason == "fault" or stop.reason == "end"
   local from = math.max(self.position, has_passed and stop.clock or 0) + 1
   from = not self.has_moved and not goal and self.position or from
   local found = self.breakpoints:find(
      self.record,
      { from = from, to = goal and goal + 1 or self.record.length }
   )
   local after = found and found.reason == "watchpoint" and self:step_from(found.clock)
   if after then
      self:arrive(after, found)
   elseif found then
      self:show(found)
   elseif goal then
      self:arrive(goal)
   else
      self:reach_end()
   end
end

---@private
---@param goal integer?  By default, the start.
function Debugger:run_backward(goal)
   local start = assert(self:step_from(0))
   local interval = { from = goal or start, to = self.position, is_backward = true }
   local found = self.breakpoints:find(self.record, interval)
   if found then
      self:show(found)
   else
      self:arrive(goal or start, not goal and { reason = "start", clock = start } or nil)
   end
end

---@private
---@param frame kiln.StackFrame
---@param enters_calls boolean?
---@return table<integer, true> # The steps of other lines, and the returns from the frame.
function Debugger:beyond_line(frame, enters_calls)
   local own, line = frame.enter.number, frame.statement.line
   return self.program:select(("beyond %d %d %s"):format(own, line, enters_calls), function(site)
      if site.kind == "step" then
         return site.frame == own and site.line ~= line or site.frame ~= own and enters_calls
      end
      return site.kind == "return" and site.callee == own
   end)
end

---@param enters_calls boolean?
function Debugger:step(enters_calls)
   self:run_forward(function()
      local from = self.position + 1
      for _, frame in ipairs(self.frames) do
         local clock =
            self.record:find { sites = self:beyond_line(frame, enters_calls), from = from, nth = 1 }
         if not clock or self.record:at(clock).site.kind == "step" then
            return clock
         end
         from = clock + 1
      end
   end)
end

---@private
---@param clock integer  Of a step.
---@param enters_calls boolean?
---@return integer # The first step of the same visit to its line.
function Debugger:line_start(clock, enters_calls)
   local frame = stack.frames(self.record:window(clock), clock)[1]
   local sites = self:beyond_line(frame, enters_calls)
   local before = self.record:find { sites = sites, from = frame.entered, to = clock }
   local own = stack.steps_of(self.program, frame.enter.number)
   return assert(self.record:find { sites = own, from = (before or frame.entered) + 1, nth = 1 })
end

---@private
---@param frame kiln.StackFrame
---@return integer # When its statement began.
function Debugger:statement_start(frame)
   return assert(self.events:last(frame.statement.number, self.position + 1))
end

---@param enters_calls boolean?
function Debugger:step_back(enters_calls)
   local frame, caller = self.frames[1], self.frames[2]
   local sites = self:beyond_line(frame, enters_calls)
   local clock = self.record:find { sites = sites, from = frame.entered, to = self.position }
   if not clock and caller then
      clock = self:statement_start(caller)
   end
   self:run_backward(clock and self:line_start(clock, enters_calls))
end

---Runs until a frame has returned.
---@param level integer?  From 1, the innermost.
---@return kiln.Value? # What it returned.
function Debugger:finish(level)
   local sites = stack.sites_calling(self.program, "return", self.frames[level or 1].enter.number)
   local goal
   self:run_forward(function()
      goal = next(sites) and self.record:find { sites = sites, from = self.position + 1, nth = 1 }
      return goal
   end)
   local site = self.position == goal and self.frames[1].site
   local clock = site
      and site.value
      and self.record:find { sites = { [site.value] = true }, from = goal, nth = 1 }
   return clock and values.of_event(self.program, self.record:at(clock)) or nil
end

---@param level integer?
function Debugger:finish_back(level)
   local caller = self.frames[(level or 1) + 1]
   self:run_backward(caller and self:statement_start(caller))
end

function Debugger:continue()
   self:run_forward(function() end)
   local item = self.searches_range
      and self.stop.reason == "end"
      and self.breakpoints:find_item(self.record)
   if item then
      self:open(self.command, item)
      self:run_forward(function() end)
   end
end

---Stands after the next barrier, or after the one before the last.
---@param is_backward boolean?
function Debugger:pass_barrier(is_backward)
   local record, barriers = self.record, self.program:sites_of_kind "barrier"
   local last = is_backward and record:find { sites = barriers, to = self.position }
   local clock = is_backward and record:find { sites = barriers, to = last or 0 }
      or not is_backward and record:find { sites = barriers, from = self.position, nth = 1 }
   self:arrive(clock and self:step_from(clock) or error("there is no other barrier that way", 0))
end

function Debugger:continue_back()
   self:run_backward()
end

---@param expression string
---@param level integer?
---@return kiln.Value
function Debugger:evaluate(expression, level)
   return expressions.evaluate(self.record, self.position, self.frames[level or 1], expression)
end

---@param value kiln.Value
---@param is_hexadecimal boolean?
---@return string
function Debugger:format(value, is_hexadecimal)
   return values.format(value, { events = self.events, is_hexadecimal = is_hexadecimal })
end

---@param level integer
---@return { object: kiln.TracedObject, value: kiln.Value }[] # Local memory takes a replay.
function Debugger:variables(level)
   local list = {}
   for i, object in ipairs(stack.variables(self.program, self.frames[level])) do
      local value = object.is_private and self.events:variable(object, self.position)
      list[i] = { object = object, value = value or self:local_value(object, self.position) }
   end
   return list
end

---@param object kiln.TracedObject  A variable in local memory, or what a local argument points to.
---@param clock integer
---@return kiln.Value
function Debugger:local_value(object, clock)
   local bytes, type = self.record:local_memory(clock)[object.number], object.value_type
   type = object.is_parameter and values.array_type(type, #bytes) or type
   return { type = type, bytes = bytes, program = self.program }
end

---Raises if there is no code there, or the condition is not valid.
---@param path string
---@param line integer
---@param condition string?
---@return kiln.Place # Where it will stop.
function Debugger:check_breakpoint(path, line, condition)
   local sites = Breakpoints.resolve(self.program, path, line)
   if not sites[1] then
      error(Breakpoints.explain_absence(self.program, path, line), 0)
   end
   for _, site in ipairs(condition and sites or {}) do
      self.program:with_probe(site, condition --[[@as string]], true)
   end
   return self.program:locate(sites[1].line)
end

---@private
---@param expression string
---@param level integer
---@return kiln.Watchpoint
function Debugger:find_watched(expression, level)
   local program, own = self.program, {}
   for _, object in ipairs(program.objects) do -- It may be declared further on.
      own[#own + 1] = object.frame == self.frames[level].enter.number and object or nil
   end
   for _, scope in ipairs { stack.variables(program, self.frames[level]), own, program.objects } do
      local object, type, offset = expressions.find_part(scope, expression)
      if object then
         return { expression = expression, object = object, type = type, offset = offset }
      end
   end
   self:evaluate(expression, level) -- So that an error quotes what was typed.
   local pointer = self:evaluate(("&(%s)"):format(expression), level)
   local found, offset = values.follow(pointer, self.events)
   for _, object in ipairs(program.objects) do
      if found and object.key == found.key then
         local type = pointer.type.pointee
         return { expression = expression, object = object, type = type, offset = offset }
      end
   end
   error(("cannot watch '%s': it is not in a variable or an argument"):format(expression), 0)
end

---@param expression string
---@param level integer?
---@return kiln.Breakpoint
function Debugger:watch(expression, level)
   return self.breakpoints:add { watched = self:find_watched(expression, level or 1) }
end

---Goes to the operation that made the NaN here, or else one that the work-item stored.
function Debugger:find_nan()
   local nan_origin = require "kiln.features.debugger.nan_origin"
   local clock = nan_origin.find_start(self.record, self.stop.clock)
   if not clock then
      error(
         ("%s of %s() has no NaN; choose one that has"):format(
            Record.name_item(self.record.item),
            self.program.kernel
         ),
         0
      )
   end
   local start = { command = self.command, record = self.record, clock = clock }
   local moment, message = nan_origin.follow(self.recording, start)
   self:jump(moment, "nan", message)
end

---@return boolean # Whether the work-item has a failed check, at the first of which it now stands.
function Debugger:find_fault()
   local clock = self.record:find { sites = Breakpoints.fault_sites(self.program), nth = 1 }
   if clock then
      self:show(Breakpoints.describe_fault(self.record, clock))
   end
   return clock ~= nil
end

return Debugger
