-- One window of a work-item's events, as a replay has left it. It never changes and never uses the
-- device. An event's clock is its number in the whole run, from 0.
local log = require "kiln.features.debugger.trace.log"

local count_below = require("kiln.util.tables").count_below

---@class kiln.TraceEvent
---@field clock integer
---@field site kiln.TracedSite
---@field bytes string  Of its value.
---@field object integer  With `offset` and `size`, the memory of a load, a store or a fault; 0 for none.
---@field offset integer
---@field size integer

---Questions about a clock from `start` to `stop` have answers, even if those lie before `start`.
---@class kiln.Events
---@field program kiln.TracedProgram
---@field start integer
---@field stop integer  After its last event.
---@field state string  The log before its events.
---@field list string
---@field values string
---@field by_site table<integer, integer[]>  Clocks.
---@field by_object table<integer, integer[]>  The clocks of stores and declarations.
---@field earlier table<integer, integer>  By clock, the sites that `last` has found before `start`.
local Events = {}
Events.__index = Events

local unpack, NONE, EVENT = string.unpack, {}, "I4I4I4I4i8i8"
local WRITES = { store = true, declare = true }

---@param program kiln.TracedProgram
---@param buffer kiln.Buffer  The log, of bytes.
---@return kiln.Events
function Events.read(program, buffer)
   local layout, sites, by_site, by_object = program.layout, program.sites, {}, {}
   local state = buffer:bytes(0, layout.sink)
   local start, count = log.field(state, "START"), log.field(state, "EVENT_COUNT")
   local list = buffer:bytes(layout.events, count * log.EVENT_BYTES)
   for index = 0, count - 1 do
      local site, _, object = unpack("I4I4I4", list, index * log.EVENT_BYTES + 1)
      local clocks = by_site[site] or {}
      by_site[site], clocks[#clocks + 1] = clocks, start + index
      if object > 0 and WRITES[sites[site].kind] then
         clocks = by_object[object] or {}
         by_object[object], clocks[#clocks + 1] = clocks, start + index
      end
   end
   return setmetatable({
      program = program,
      start = start,
      stop = start + count,
      state = state,
      list = list,
      values = buffer:bytes(layout.values, log.field(state, "USED")),
      by_site = by_site,
      by_object = by_object,
      earlier = {},
   }, Events)
end

---@param site integer
---@param name string
---@return integer # The position of that field of the site's row in `state`.
function Events:site_field(site, name)
   return self.program.layout.sites + 8 * (site * log.SITE_WORDS + log.SITE[name]) + 1
end

---@param object integer
---@param name string
---@return integer
function Events:object_field(object, name)
   local at = self.program.layout.objects + 8 * (object * log.OBJECT_WORDS + log.OBJECT[name])
   return (unpack("i8", self.state, at + 1))
end

---@param site integer
---@param before integer
---@return integer # How often it has happened.
function Events:count(site, before)
   return unpack("i8", self.state, self:site_field(site, "COUNT_BEFORE"))
      + count_below(self.by_site[site] or NONE, before)
end

---@param site integer
---@return integer # How often it happened before the replay ended.
function Events:total(site)
   local counted = unpack("i8", self.state, self:site_field(site, "COUNT"))
   return counted > 0 and counted or self:count(site, self.stop)
end

---@param clock integer  Of a "turn".
---@return integer # Its number in that run of its loop, from 1.
function Events:turn(clock)
   local event = self:at(clock)
   if not self.program.only_appends then
      return event.offset
   end
   local site = event.site.number
   return self:count(site, clock + 1) - self:count(site, assert(self:last(event.site.step, clock)))
end

---@param site integer
---@param before integer
---@return integer?
function Events:last(site, before)
   local clocks = self.by_site[site] or NONE
   local clock = clocks[count_below(clocks, before)]
   if not clock and self.start > 0 then
      local count, earlier = unpack("i8i8", self.state, self:site_field(site, "COUNT_BEFORE"))
      if count > 0 then
         clock, self.earlier[earlier] = earlier, site
      end
   end
   return clock
end

---@param site integer
---@param from integer
---@param nth integer?
---@return integer? # Only within the window.
function Events:next(site, from, nth)
   local clocks = self.by_site[site] or NONE
   return clocks[count_below(clocks, from) + (nth or 1)]
end

---@param source string
---@param position integer
---@param values string
---@param clock integer
---@return kiln.TraceEvent
function Events:decode(source, position, values, clock)
   local site, length, object, at, offset, size = unpack(EVENT, source, position)
   return {
      clock = clock,
      site = self.program.sites[site],
      bytes = values:sub(at + 1, at + length),
      object = object,
      offset = offset,
      size = size,
   }
end

---@param clock integer  In the window, or from `last`.
---@return kiln.TraceEvent
function Events:at(clock)
   if clock >= self.start then
      return self:decode(self.list, (clock - self.start) * log.EVENT_BYTES + 1, self.values, clock)
   end
   return self:decode(
      self.state,
      self:site_field(self.earlier[clock], "LAST_EVENT"),
      self.state,
      clock
   )
end

---@return kiln.TraceEvent[] # The replay's last stores to global memory, in any order and without values.
function Events:outputs()
   local list = {}
   for i = 1, math.min(log.field(self.state, "OUTPUT_COUNT"), log.MAX_OUTPUTS) do
      local position = self.program.layout.outputs + (i - 1) * log.EVENT_BYTES + 1
      list[i] = self:decode(self.state, position, "", 0)
   end
   for number, object in ipairs(self.program.only_appends and self.program.objects or NONE) do
      local clocks = object.is_output and self.by_object[number] or NONE
      for i = math.max(#clocks - log.MAX_OUTPUTS + 1, 1), #clocks do
         list[#list + 1] = self:at(clocks[i])
      end
   end
   return list
end

---@param target kiln.TraceTarget
---@param from integer
---@param to integer
---@param is_last boolean
---@return integer? # The first or last store of the window that overlaps the target.
function Events:find_store(target, from, to, is_last)
   local found
   for object, bias in pairs(target.biases) do
      local clocks = self.by_object[object] or NONE
      local first, last = count_below(clocks, from) + 1, count_below(clocks, to)
      for i = is_last and last or first, is_last and first or last, is_last and -1 or 1 do
         local offset, size =
            unpack("i8i8", self.list, (clocks[i] - self.start) * log.EVENT_BYTES + 17)
         if bias + offset < target.size and bias + offset + size > 0 and size > 0 then
            found = (is_last and math.max or math.min)(found or clocks[i], clocks[i])
            break
         end
      end
   end
   return found
end

---@param object kiln.TracedObject  A private variable.
---@param before integer
---@return kiln.Value
function Events:variable(object, before)
   local type, clocks = object.value_type, self.by_object[object.number] or NONE
   local at = self.program.layout.variables[object.number]
   local bytes = self.state:sub(at + 1, at + type.size)
   local mask = object.starts_unset and self.state:sub(at + type.size + 1, at + 2 * type.size)
      or nil
   local newer, is_seen = {}, {} -- The latest store to each part, latest first.
   for i = count_below(clocks, before), 1, -1 do
      local offset, size =
         unpack("i8i8", self.list, (clocks[i] - self.start) * log.EVENT_BYTES + 17)
      if size == 0 or size == type.size then
         bytes = size == 0 and bytes or self:at(clocks[i]).bytes
         mask = size == 0 and ("\0"):rep(type.size) or nil
         break
      elseif not is_seen[offset << 24 | size] and offset >= 0 and offset + size <= type.size then
         newer[#newer + 1], is_seen[offset << 24 | size] = self:at(clocks[i]), true
      end
   end
   for i = #newer, 1, -1 do
      local first, after = newer[i].offset, newer[i].offset + #newer[i].bytes + 1
      bytes = bytes:sub(1, first) .. newer[i].bytes .. bytes:sub(after)
      mask = mask and mask:sub(1, first) .. ("\1"):rep(#newer[i].bytes) .. mask:sub(after)
   end
   return { type = type, bytes = bytes, mask = mask, program = self.program }
end

return Events
