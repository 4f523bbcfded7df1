-- All that one work-item did. The record keeps one window of its events, and replays the launch
-- whenever a question leads outside of that.
local Events = require "kiln.features.debugger.trace.events"
local Replay = require "kiln.features.debugger.trace.replay"
local log = require "kiln.features.debugger.trace.log"
local mismatch = require "kiln.features.debugger.trace.mismatch"
local stream = require "kiln.cl.stream"

---@class kiln.ItemRecord
---@field replay kiln.TraceReplay
---@field program kiln.TracedProgram
---@field item integer[]
---@field events kiln.Events  The current window.
---@field whole kiln.Events  The first window, from a replay that was not stopped early.
---@field length integer  Events so far.
---@field has_finished boolean
---@field is_running boolean  After `max_turns` turns of its loops.
---@field max_turns integer
---@field mismatch string?  How its results differ from those of the real launch.
---@field copies { clock: integer, bytes: table<integer, string> }?  Of local memory.
local Record = {}
Record.__index = Record

---A work-item may never end, and by itself it may wait for other groups for ever.
Record.FIRST_MAX_TURNS = 1 << 22

---@private
---@param request table  Of a `kiln.ReplayRequest`, what is particular to it.
---@return kiln.Buffer
function Record:run(request)
   request.box, request.variant = Replay.box_of(self.item), { records = true }
   request.header.IS_RECORDING, request.header.MAX_LOOP_TURNS = true, self.max_turns
   request.header.MAY_STOP = not self.program.runs_groups
   return self.replay:run(request)
end

---Runs it from its start, for up to that many turns of its loops.
---@param max_turns integer
function Record:extend(max_turns)
   local _ <close> = stream.mute()
   self.max_turns = max_turns
   self.whole =
      Events.read(self.program, self:run { header = { MAX_EVENTS = self.program.layout.window } })
   self.events, self.length = self.whole, log.field(self.whole.state, "CLOCK")
   self.has_finished = log.field(self.whole.state, "HAS_FINISHED") == 1
   self.is_running = not (self.has_finished or self.program.only_appends)
   self.mismatch = self.has_finished and mismatch.find(self.replay, self.whole) or nil
end

---@param replay kiln.TraceReplay
---@param item integer[]
---@return kiln.ItemRecord
function Record.new(replay, item)
   local self = setmetatable({ replay = replay, program = replay.program, item = item }, Record)
   self:extend(Record.FIRST_MAX_TURNS)
   return self
end

---@param clock integer
---@return kiln.Events # A window that has that event.
function Record:window(clock)
   local _ <close> = stream.mute()
   clock = math.min(clock, self.length - 1)
   if clock < self.whole.stop and (clock < self.events.start or clock >= self.events.stop) then
      self.events = self.whole
   end
   -- Large values fill a window early.
   local size = self.program.layout.window
   for _, before in ipairs { size // 2, size // 64, 0 } do
      if clock < self.events.start or clock >= self.events.stop then
         local start = math.max(clock - before, 0)
         local header = { START = start, MAX_EVENTS = size, STOP_AT = start + size }
         self.events = Events.read(self.program, self:run { header = header })
      end
   end
   if clock >= self.events.stop then
      error("the work-item does not do the same in each replay; `kiln check` finds races", 0)
   end
   return self.events
end

---@param clock integer
---@return kiln.TraceEvent
function Record:at(clock)
   return self:window(clock):at(clock)
end

---@class kiln.EventSearch
---@field sites table<integer, true>?  Either the events of these,
---@field target kiln.TraceTarget?  or the stores to this.
---@field from integer?  By default, the start.
---@field to integer?  Excluded. By default, the end.
---@field nth integer?  By default, the last. Above 1 only for a single site.

---@private
---@param search kiln.EventSearch
---@return integer? clock
---@return integer count  Of the matches up to it.
function Record:search_on_device(search)
   local _ <close> = stream.mute()
   local to = search.to or self.length
   local header =
      { SEARCH_FROM = search.from, SEARCH_TO = to, SEARCH_NTH = search.nth, STOP_AT = to }
   local buffer = self:run { header = header, sought = search.sites, target = search.target }
   local bytes = buffer:bytes(0, log.HEADER_BYTES)
   local found = log.field(bytes, "FOUND")
   return found > 0 and found - 1 or nil, log.field(bytes, "MATCHES")
end

---@param search kiln.EventSearch
---@return integer? clock
function Record:find(search)
   local from, to, nth =
      search.from or 0, math.min(search.to or self.length, self.length), search.nth
   if from >= to then
      return nil
   end
   local events = self.events
   local near = nth and from or to
   if near >= events.start and near <= events.stop then
      local found = search.target and events:find_store(search.target, from, to, not nth)
      for site in pairs(search.sites or {}) do
         local clock = nth and events:next(site, from, nth) or not nth and events:last(site, to)
         if clock and clock >= from and clock < to then
            found = (nth and math.min or math.max)(found or clock, clock)
         end
      end
      if
         found
         or nth and to <= events.stop
         or not nth and (search.sites or from >= events.start)
      then
         return found
      end
   end
   return (self:search_on_device(search))
end

---@param site integer
---@param from integer
---@param to integer
---@return integer
function Record:count(site, from, to)
   local events = self.events
   if from >= events.start and to <= events.stop then
      return events:count(site, to) - events:count(site, from)
   end
   return (select(2, self:search_on_device { sites = { [site] = true }, from = from, to = to }))
end

---@param clock integer
---@return integer # How many barriers it has passed before that.
function Record:barriers_before(clock)
   local events, count = self:window(clock), 0
   for site in pairs(self.program:sites_of_kind "barrier") do
      count = count + events:count(site, clock)
   end
   return count
end

---@param object kiln.TracedObject  In local memory.
---@return integer # Its bytes.
function Record:local_size(object)
   return self.whole:object_field(object.number, "EXTENT")
end

---At a barrier this is exact. Elsewhere it depends on how far the other work-items have come.
---@param clock integer
---@return table<integer, string> # The group's local memory at that event, by object.
function Record:local_memory(clock)
   if self.program.only_appends then -- It can copy only at a barrier.
      clock = self:find { sites = self.program:sites_of_kind "barrier", to = clock + 1 } or -1
   end
   if not self.copies or self.copies.clock ~= clock then
      local _ <close> = stream.mute()
      local places, used, answers, bytes = {}, 0, self.program.layout.answers, {}
      for number, object in ipairs(self.program.objects) do
         if object.space == "local" then
            places[number], used = answers + used, used + self:local_size(object)
         end
      end
      local header = { COPY_LOCAL_AT = clock + 1 }
      local buffer <close> =
         self:run { header = header, local_copies = places, answer_bytes = used }
      for number, at in pairs(places) do
         bytes[number] =
            buffer:bytes(at, clock < 0 and 0 or self:local_size(self.program.objects[number]))
      end
      self.copies = { clock = clock, bytes = bytes }
   end
   return self.copies.bytes
end

---@return string # Why it has not finished.
function Record:describe_limit()
   if self.program.only_appends then
      return ("With this driver, a record ends after %d events."):format(self.length)
   end
   return ("It is still running after %d turns of its loops; continue runs it further."):format(
      self.max_turns
   )
end

---@param item integer[]
---@return string # "work-item (3, 4)"
function Record.name_item(item)
   return (#item > 1 and "work-item (%s)" or "work-item %s"):format(table.concat(item, ", "))
end

return Record
