-- What the window shows of a debugger at one position. Drawing may happen during a replay or a frame,
-- so it reads only this. The parts that take a replay are filled in once the user stops stepping.
local Lines = require "kiln.features.debugger.lines"
local gather = require "kiln.features.debugger.trace.gather"
local loops = require "kiln.features.debugger.loops"
local native = require "kiln.native"
local pictures = require "kiln.features.debugger.pictures"
local stack = require "kiln.features.debugger.stack"

---An expression to show for all work-items.
---@class kiln.Pictured
---@field text string
---@field place kiln.Place
---@field kind kiln.EventKind

---@alias kiln.Neighbours { label: string, [integer]: { item: integer[], value: kiln.Value|false } }
---@alias kiln.LocalMemory { clock: integer, barrier: integer, [integer]: { name: string, value: kiln.Value } }

---@class kiln.DebugView
---@field command kiln.RecordedCommand
---@field record kiln.ItemRecord
---@field program kiln.TracedProgram
---@field events kiln.Events
---@field position integer
---@field frames kiln.StackFrame[]
---@field stop kiln.Stop
---@field focus kiln.TracedSite?  The expression that caused the stop.
---@field focus_bytes string?
---@field lines kiln.Lines
---@field level integer  Of the frame whose variables are listed.
---@field turn_counts table<integer, integer>  By the clock at which a loop began.
---@field neighbours kiln.Neighbours?
---@field local_memory kiln.LocalMemory?
---@field settles number  When the rest is due.
---@field is_filled boolean?
---@field is_pictured boolean?
local View = {}
View.__index = View

local SETTLE_SECONDS = 0.12
local HAS_FOCUS = { fault = true, nan = true, write = true }

---@param debugger kiln.Debugger
---@param old kiln.DebugView?
---@return kiln.DebugView
function View.new(debugger, old)
   local self =
      { lines = Lines.new(debugger), level = 1, settles = native.system.now() + SETTLE_SECONDS }
   for _, name in ipairs { "command", "record", "program", "events", "position", "frames", "stop" } do
      self[name] = debugger[name]
   end
   local focus = HAS_FOCUS[debugger.stop.reason] and debugger.record:at(debugger.stop.clock)
   self.focus, self.focus_bytes = focus and focus.site or nil, focus and focus.bytes or nil
   self.turn_counts = old and old.record == self.record and old.turn_counts or {}
   if old then -- They stay until they are renewed, so that the panel does not flicker.
      self.neighbours, self.local_memory = old.neighbours, old.local_memory
      self.level = old.stop == self.stop and old.level or 1
   end
   return setmetatable(self, View)
end

---The same evaluation in each work-item, or the last in each if it is the last in this one.
---@param site kiln.TracedSite
---@return integer?
function View:occurrence_of(site)
   local clock = self.lines:run_of(site).first
   local count = clock
      and (
         clock < self.events.start and self.events:count(site.number, self.events.start)
         or self.events:count(site.number, clock + 1)
      )
   return count ~= self.record.whole:total(site.number) and count or nil
end

---@private
---@return kiln.Neighbours?
function View:gather_neighbours()
   local found, replay, item = nil, self.record.replay, self.record.item
   for _, site in ipairs(self.program.sites) do
      local event = site.step == self.frames[1].statement.number
         and site.type
         and self.lines:event_of(site)
      found = event
            and self.lines:describe_event(event)
            and event.clock > (found and found.clock or -1)
            and event
         or found
   end
   local event = self.focus and self.focus.type and self.lines:event_of(self.focus) or found
   if not event then
      return nil
   end
   local box = { first = { 0, 0, item[3] or 0 }, size = { 1, 1, 1 } }
   for axis = 1, math.min(#item, 2) do
      local first, reach = replay.range.first[axis], #item == 1 and 2 or 1
      box.first[axis] = math.max(item[axis] - reach, first)
      box.size[axis] = math.min(item[axis] + reach + 1, first + replay.range.size[axis])
         - box.first[axis]
   end
   local site = event.site
   local request = {
      box = box,
      site = site,
      occurrence = self:occurrence_of(site),
      max_turns = self.record.max_turns,
   }
   local written = self.program:text_of(site)
   local list =
      { label = site.kind == "store" and written:match "^(.-)%s*[-+*/|&^%%]?=[^=]" or written }
   for i, value in ipairs((gather.values(replay, request))) do
      local other =
         { box.first[1] + (i - 1) % box.size[1], box.first[2] + (i - 1) // box.size[1], item[3] }
      local is_beside = other[1] == item[1] or other[2] == (item[2] or 0)
      list[#list + 1] = is_beside and { item = { table.unpack(other, 1, #item) }, value = value }
         or nil
   end
   return list
end

---@private
---@param debugger kiln.Debugger
---@return kiln.LocalMemory?
function View:read_local_memory(debugger)
   local clock = stack.latest(self.events, self.program:sites_of_kind "barrier", self.position)
   if not clock or not self.program.has_local_memory then
      return nil
   end
   local list = { clock = clock, barrier = self.record:barriers_before(self.position) }
   for _, object in ipairs(self.program.objects) do
      list[#list + 1] = object.space == "local"
            and { name = object.name, value = debugger:local_value(object, clock) }
         or nil
   end
   return list
end

---@private
function View:count_turns()
   for number in pairs(self.program:sites_of_kind "turn") do
      local loop = self.lines:describe_loop(self.program.sites[number])
      if
         loop
         and not loop.count
         and loop.began <= self.position
         and not self.turn_counts[loop.began]
      then
         self.turn_counts[loop.began] = loops.count_turns(self.record, loop)
      end
   end
end

---Edits move lines, so the text must match and the nearest line wins.
---@private
---@param pictured kiln.Pictured
---@return kiln.Buffer?
function View:make_picture(pictured)
   local program, found, best = self.program, nil, math.huge
   for _, site in ipairs(program.sites) do
      local place = site.kind == pictured.kind and program:locate(site.line, site.column)
      local distance = place
         and place.path == pictured.place.path
         and math.abs(place.line - pictured.place.line) * 1000
            + math.abs(place.column - pictured.place.column)
      if distance and distance < best and program:text_of(site) == pictured.text then
         found, best = site, distance
      end
   end
   if not found then
      return nil
   end
   local request = { site = found }
   if found.kind == "reference" then -- It has no event.
      found = program.sites[found.step]
      request = { probe = program:with_probe(found, pictured.text) }
   end
   request.occurrence = self:occurrence_of(found)
   return pictures.make(self.record.replay, request, self.record.item, {})
end

---@return boolean
function View:is_complete()
   return self.is_filled == true and self.is_pictured == true
end

---@param model kiln.DebugModel
---@return boolean is_changed
function View:complete(model)
   if self:is_complete() or native.system.now() < self.settles then
      return false
   elseif not self.is_filled then
      self.is_filled = true
      self:count_turns()
      self.neighbours, self.local_memory =
         self:gather_neighbours(), self:read_local_memory(assert(model.debugger))
   else
      self.is_pictured = true
      local picture = model.pictured and self:make_picture(model.pictured)
      local name = picture and model.pictured and model.pictured.text
      pictures.show(model.open_sketch.sketch.views, model.view_name, name, picture)
      model.view_name = name
   end
   return true
end

return View
