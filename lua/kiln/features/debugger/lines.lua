-- Which run of each line to show around a debugger's position, and its values. For each function it
-- is the latest call, for each loop the latest turn, and within those the latest run; where there has
-- been none yet, it is the next. It never uses the device.
local values = require "kiln.features.debugger.trace.values"

---From `first` to before `last`. Without a `first`, it did not happen, or it is not in the window.
---@alias kiln.Run { first: integer?, last: number, is_known: boolean }

---@class kiln.LineSummary
---@field text string
---@field is_ahead boolean?  It runs after the position.
---@field is_skipped boolean?
---@field loop kiln.LoopSummary?

---@class kiln.LoopSummary: kiln.LoopRun
---@field turn integer
---@field count integer?  Nil if it takes a replay to know.

---@class kiln.Lines
---@field program kiln.TracedProgram
---@field events kiln.Events
---@field record kiln.ItemRecord
---@field now integer
---@field runs table<integer, kiln.Run>  By site.
---@field summaries table<kiln.TracedSite[], kiln.LineSummary>
local Lines = {}
Lines.__index = Lines

local BRIEF_DIGITS, BRIEF_LIMIT = 4, 6

---@param debugger kiln.Debugger
---@return kiln.Lines
function Lines.new(debugger)
   local self = { program = debugger.program, events = debugger.events, record = debugger.record }
   self.now, self.runs, self.summaries = debugger.position + 1, {}, {}
   return setmetatable(self, Lines)
end

---@type table<kiln.TracedProgram, table>
local indexes = setmetatable({}, { __mode = "k" })

---@param program kiln.TracedProgram
---@return table<string, table<integer, kiln.TracedSite[]>> # By the user's file and line.
function Lines.index(program)
   if not indexes[program] then
      local files = {}
      for _, site in ipairs(program.sites) do
         local place = program:locate(site.line)
         local lines = files[place.path] or {}
         files[place.path], lines[place.line] = lines, lines[place.line] or {}
         table.insert(lines[place.line], site)
      end
      indexes[program] = files
   end
   return indexes[program]
end

---@param site kiln.TracedSite
---@return kiln.Run # From its event to its next.
function Lines:run_of(site)
   if not self.runs[site.number] then
      local events, outer = self.events, { first = 0, last = math.huge, is_known = true }
      if site.kind ~= "enter" then
         local holder = site.kind == "step" and (site.loop or site.frame) or site.step or site.frame
         outer = self:run_of(self.program.sites[site.head_of or holder])
      end
      local start = outer.first
      local first = start and events:last(site.number, self.now)
      if start and not (first and first >= start) then
         first = events:next(site.number, math.max(start, self.now))
      end
      first = first and first < outer.last and first or nil
      local sees_all = math.min(outer.last, self.record.length) <= events.stop and outer.is_known
      self.runs[site.number] = {
         first = first,
         last = first and math.min(events:next(site.number, first + 1) or math.huge, outer.last)
            or 0,
         is_known = first ~= nil
            or sees_all
            or self.record.has_finished and self.record.whole:total(site.number) == 0,
      }
   end
   return self.runs[site.number]
end

---@param site kiln.TracedSite
---@return kiln.TraceEvent?
function Lines:event_of(site)
   local clock = self:run_of(site).first
   return clock and self.events:at(clock)
end

---A loop that has ended shows its last turn, so its head shows what led to that turn.
---@param site kiln.TracedSite
---@return kiln.TraceEvent?
function Lines:event_in_turn(site)
   local sites, event = self.program.sites, self:event_of(site)
   local start = sites[site.step] and sites[sites[site.step].head_of]
   local turn = start and self:event_of(sites[start.turn])
   if not (event and turn and turn.clock < event.clock and event.clock < self.now) then
      return event
   end
   local clock = self.events:last(site.number, turn.clock)
   return clock and clock > self:run_of(start).first and self.events:at(clock) or nil
end

---@param event kiln.TraceEvent  A load or a store.
---@return string
function Lines:name_place(event)
   local object = self.program.objects[event.object]
   local image = object
      and not object.value_type
      and self.record.replay.launch.arguments[object.position]
   return values.name_place(object, event.offset, event.size, image and image.shape or nil)
end

---@param site kiln.TracedSite  A "turn".
---@return kiln.LoopSummary?
function Lines:describe_loop(site)
   local events, began, turn =
      self.events, self:run_of(self.program.sites[site.step]), self:event_of(site)
   if not turn then
      return nil
   end
   local last = math.min(began.last, self.record.length)
   local count = last <= events.stop and events:turn(assert(events:last(site.number, last))) or nil
   return { site = site, began = began.first, turn = events:turn(turn.clock), count = count }
end

---A kernel's pointer parameters and a loop's condition would say nothing new.
---@param event kiln.TraceEvent
---@return string?
---@return any subject  Of several texts about one, a line shows only one.
function Lines:describe_event(event)
   local site, program = event.site, self.program
   local style =
      { events = self.events, digits = BRIEF_DIGITS, is_brief = true, limit = BRIEF_LIMIT }
   local value = site.type and #event.bytes > 0 and values.of_event(program, event)
   local is_parameter = site.object and program.objects[site.object].position
   if not value or is_parameter and site.type.pointee and site.owner == program.kernel then
      return nil
   elseif site.kind == "store" then
      local place = self:name_place(event)
      return place .. " = " .. values.format(value, style), place
   elseif site.is_condition and not program.sites[site.step].head_of then
      return tostring(values.number(value) ~= 0), site
   end
   return site.is_result and "returns " .. values.format(value, style) or nil, site
end

---@param sites kiln.TracedSite[]  Of one line.
---@return string
function Lines:describe_values(sites)
   local texts, places, clocks = {}, {}, {}
   for _, site in ipairs(sites) do
      local event = site.type and self:event_in_turn(site)
      local text, subject = nil, nil
      if event then
         text, subject = self:describe_event(event)
      end
      local place = text and (places[subject] or #texts + 1)
      if
         event
         and place
         and (not clocks[place] or clocks[place] < event.clock and event.clock < self.now)
      then
         texts[place], places[subject], clocks[place] = text, place, event.clock
      end
   end
   local object = #texts == 1 and self.program.objects[self.events:at(clocks[1]).site.object]
   local is_named = object and not object.position and not sites[1].turn -- By its declaration.
   local is_continued = self.program:locate(sites[1].line).content:find "=%s*$"
   return is_named and texts[1]:match(is_continued and "= (.*)" or "= .*")
      or table.concat(texts, ",  ")
end

---@param sites kiln.TracedSite[]  Of one line.
---@return kiln.LineSummary
function Lines:summarize(sites)
   if not self.summaries[sites] then
      local summary = { is_ahead = true, text = self:describe_values(sites) }
      for _, site in ipairs(sites) do
         local is_brace = site.kind == "step" and site.last < site.first
         if site.kind == "turn" then
            summary.loop = summary.loop or self:describe_loop(site)
         elseif not is_brace and site.kind ~= "reference" then
            local run = self:run_of(self.program.sites[site.step or site.frame])
            summary.is_skipped = summary.is_skipped ~= false and run.is_known and not run.first
            summary.is_ahead = summary.is_ahead and not (run.first and run.first < self.now)
         end
      end
      self.summaries[sites] = summary
   end
   return self.summaries[sites]
end

---@param site kiln.TracedSite
---@return kiln.Value?
---@return kiln.TraceEvent?
function Lines:value_of(site)
   if site.kind ~= "reference" then
      local event = site.type and self:event_of(site)
      return event and values.of_event(self.program, event), event
   end
   local object, user = self.program.objects[site.object], self.program.sites[site.user]
   local clock = self:run_of(user or self.program.sites[site.step]).first
   local is_seen = clock and clock >= self.events.start and object.is_private
   return is_seen and self.events:variable(object, clock + (site.is_target and 1 or 0)) or nil
end

---@param sites kiln.TracedSite[]  Of one line.
---@param column integer  In the user's file.
---@return kiln.TracedSite? # The smallest expression there that has a value.
---@return integer first  Its columns.
---@return integer after
function Lines:find_expression(sites, column)
   local found, first, after = nil, 0, math.maxinteger
   for _, site in ipairs(sites) do
      local start = self.program:locate(site.line, site.column).column
      local stop = site.end_line > site.line and start + 1000
         or start + site.end_column - site.column
      local is_smaller = start <= column and column < stop and stop - start < after - first
      if is_smaller and (site.type or site.kind == "reference") and self:value_of(site) then
         found, first, after = site, start, stop
      end
   end
   return found, first, after
end

return Lines
