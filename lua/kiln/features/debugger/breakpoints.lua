-- Breakpoints and watchpoints, and the search of a record for the next that stops it. Failed checks
-- stop it too.
local gather = require "kiln.features.debugger.trace.gather"
local native = require "kiln.native"
local values = require "kiln.features.debugger.trace.values"

---@class kiln.Breakpoint
---@field number integer
---@field path string?  This, or its end after a slash, names the file.
---@field line integer?
---@field condition string?
---@field watched kiln.Watchpoint?  If it has no path.

---@class kiln.Watchpoint
---@field expression string
---@field object kiln.TracedObject
---@field type kiln.ValueType
---@field offset integer

---Why a debugger stands where it does.
---@class kiln.Stop
---@field reason "step"|"breakpoint"|"watchpoint"|"fault"|"start"|"end"|"limit"|"write"|"nan"
---@field clock integer  Of the event that caused it.
---@field text string?
---@field breakpoint kiln.Breakpoint?
---@field old kiln.Value?  This and the next, of a watchpoint.
---@field new kiln.Value?

---@class kiln.Breakpoints
---@field list kiln.Breakpoint[]
---@field last_number integer
local Breakpoints = {}
Breakpoints.__index = Breakpoints

---@return kiln.Breakpoints
function Breakpoints.new()
   return setmetatable({ list = {}, last_number = 0 }, Breakpoints)
end

---@param fields table
---@return kiln.Breakpoint
function Breakpoints:add(fields)
   self.last_number = self.last_number + 1
   fields.number, self.list[#self.list + 1] = self.last_number, fields
   return fields
end

---@param is_unwanted fun(breakpoint: kiln.Breakpoint): any
---@return boolean # Whether there was any.
function Breakpoints:remove(is_unwanted)
   local kept, count = {}, #self.list
   for _, breakpoint in ipairs(self.list) do
      kept[#kept + 1] = not is_unwanted(breakpoint) and breakpoint or nil
   end
   self.list = kept
   return #kept < count
end

---@param wanted string
---@return table<string, boolean> # By path, whether it is that file.
function Breakpoints.file_matcher(wanted)
   local real = native.file.real_path(wanted)
   return setmetatable({}, {
      __index = function(known, path)
         known[path] = ("/" .. path):sub(-#wanted - 1) == "/" .. wanted
            or real ~= nil and native.file.real_path(path) == real
         return known[path]
      end,
   })
end

---A loop stops at its condition, where its counter is in scope.
---@param program kiln.TracedProgram
---@param step kiln.TracedSite
---@return kiln.TracedSite
local function move_into_loop(program, step)
   for number = step.number + 1, step.turn or 0 do
      local site = program.sites[number]
      if site.head_of == step.number and site.is_condition and site.line == step.line then
         return site
      end
   end
   return step
end

---@type table<kiln.TracedProgram, table<string, kiln.TracedSite[]>>
local resolved = setmetatable({}, { __mode = "k" })

---A line without code moves on to the next, within its function.
---@param program kiln.TracedProgram
---@param path string
---@param line integer
---@return kiln.TracedSite[] # One for each copy of the function that the kernel can reach.
function Breakpoints.resolve(program, path, line)
   local key = line .. ":" .. path
   resolved[program] = resolved[program] or {}
   if resolved[program][key] then
      return resolved[program][key]
   end
   local is_file, first_in, list = Breakpoints.file_matcher(path), {}, {}
   for _, site in ipairs(program.sites) do
      local step = site.kind == "step" and site or program.sites[site.step]
      local place = step and program:locate(site.line)
      if place and is_file[place.path] and place.line >= line then
         local head, best = program:locate(program.sites[site.frame].line), first_in[site.frame]
         if head.line <= line and not (best and best.line <= place.line) then
            first_in[site.frame] = { line = place.line, step = step }
         end
      end
   end
   for _, found in pairs(first_in) do
      list[#list + 1] = move_into_loop(program, found.step)
   end
   resolved[program][key] = list
   return list
end

---@param program kiln.TracedProgram
---@param path string
---@param line integer
---@return string # Why `resolve` found nothing.
function Breakpoints.explain_absence(program, path, line)
   local is_file, last = Breakpoints.file_matcher(path), 0
   for number in ipairs(program.build.source.lines) do
      local place = program:locate(number)
      last = is_file[place.path] and math.max(last, place.line) or last
   end
   local reason = last == 0 and "its program has no such file"
      or line > last and "the file ends before that line"
      or "give a line in it or in a function that it calls, or debug another kernel"
   return ("%s() runs no code at %s:%d; %s"):format(program.kernel, path, line, reason)
end

---Events from `from` to before `to`. The search takes the first, or with `is_backward` the last.
---@alias kiln.Interval { from: integer, to: integer, is_backward: boolean? }

---@param record kiln.ItemRecord
---@param interval kiln.Interval
---@param wanted kiln.EventSearch
---@return integer?
local function find_in(record, interval, wanted)
   wanted.from, wanted.to, wanted.nth =
      interval.from, interval.to, not interval.is_backward and 1 or nil
   return record:find(wanted)
end

---@param record kiln.ItemRecord
---@param site kiln.TracedSite
---@param condition string?
---@param interval kiln.Interval
---@return integer?
local function find_pass(record, site, condition, interval)
   local sites = { [site.number] = true }
   local nearest = find_in(record, interval, { sites = sites })
   if not nearest or not condition then
      return nearest
   end
   local probe, is_backward = record.program:with_probe(site, condition, true), interval.is_backward
   local near = record:window(nearest):count(site.number, nearest + 1)
   local pass = gather.find_pass(
      record,
      probe,
      not is_backward and near or nil,
      is_backward and near + 1 or nil
   )
   local clock = pass
      and record:find {
         sites = sites,
         from = is_backward and 0 or nearest,
         nth = is_backward and pass or pass - near + 1,
      }
   return clock and clock >= interval.from and clock < interval.to and clock or nil
end

---A variable stops when its value changes. Other memory stops at each store by this work-item.
---@param record kiln.ItemRecord
---@param watched kiln.Watchpoint
---@param interval kiln.Interval
---@return kiln.Stop?
local function find_change(record, watched, interval)
   local object, type, offset = watched.object, watched.type, watched.offset
   local target = { size = type.size, biases = { [object.number] = -offset } }
   local rest = { from = interval.from, to = interval.to, is_backward = interval.is_backward }
   for clock in
      function()
         return find_in(record, rest, { target = target })
      end
   do
      local events, stop = record:window(clock), { reason = "watchpoint", clock = clock }
      local event = events:at(clock)
      if not object.is_private then
         local stored = values.of_event(record.program, event)
         local is_covered = event.offset <= offset
            and offset + type.size <= event.offset + #event.bytes
         stop.new = is_covered and values.slice(stored, type, offset - event.offset) or stored
         return stop
      end
      stop.old = values.slice(events:variable(object, clock), type, offset)
      stop.new = values.slice(events:variable(object, clock + 1), type, offset)
      if event.site.object then -- Its initializer.
         stop.old.mask = ("\0"):rep(type.size)
      end
      if stop.old.bytes ~= stop.new.bytes or (stop.old.mask or ""):find "\0" then
         return stop
      end
      rest[rest.is_backward and "to" or "from"] = rest.is_backward and clock or clock + 1
   end
end

---@param record kiln.ItemRecord
---@param clock integer
---@return kiln.Stop
function Breakpoints.describe_fault(record, clock)
   local event = record:at(clock)
   local size, kind = string.unpack("i8i8", event.bytes)
   local fault = { site = event.site.number, object = event.object, offset = event.offset }
   fault.size, fault.is_misuse = size, kind == 1
   local text = gather.describe_fault(record.replay, record.program, fault)
   return { reason = "fault", clock = clock, text = text }
end

---@param program kiln.TracedProgram
---@return table<integer, true>
function Breakpoints.fault_sites(program)
   return program:select("faults", function(site)
      return site.is_fault
   end)
end

---@param record kiln.ItemRecord
---@param interval kiln.Interval
---@return kiln.Stop?
function Breakpoints:find(record, interval)
   local rest = { from = interval.from, to = interval.to, is_backward = interval.is_backward }
   local program, found = record.program, nil
   local function take(stop)
      found = stop
      rest[rest.is_backward and "from" or "to"] = rest.is_backward and stop.clock + 1 or stop.clock
   end
   for _, breakpoint in ipairs(self.list) do
      local change = breakpoint.watched and find_change(record, breakpoint.watched, rest)
      if change then
         change.breakpoint = breakpoint
         take(change)
      end
      for _, site in
         ipairs(
            breakpoint.path and Breakpoints.resolve(program, breakpoint.path, breakpoint.line) or {}
         )
      do
         local clock = find_pass(record, site, breakpoint.condition, rest)
         if clock then
            take { reason = "breakpoint", clock = clock, breakpoint = breakpoint }
         end
      end
   end
   local faults = {}
   for site in pairs(Breakpoints.fault_sites(program)) do
      faults[site] = record.whole:total(site) > 0 or nil
   end
   local fault = next(faults) and find_in(record, rest, { sites = faults })
   return fault and Breakpoints.describe_fault(record, fault) or found
end

---A breakpoint without a condition counts only if the record's own work-item never gets there.
---@param record kiln.ItemRecord
---@return integer[]? # The next work-item of the range that meets a breakpoint.
function Breakpoints:find_item(record)
   local program, replay, first = record.program, record.replay, nil
   for _, breakpoint in ipairs(self.list) do
      for _, site in
         ipairs(
            breakpoint.path and Breakpoints.resolve(program, breakpoint.path, breakpoint.line) or {}
         )
      do
         if breakpoint.condition or record.whole:total(site.number) == 0 then
            local probe = program:with_probe(site, breakpoint.condition or "1", true)
            local rank = gather.find_item(replay, probe, replay:rank_of(record.item) + 1)
            first = rank and math.min(first or rank, rank) or first
         end
      end
   end
   return first and replay:item_of(first)
end

return Breakpoints
