-- Adds up the device time of observed commands, holding a bounded number of their events.
local native = require "kiln.native"
local object = require "kiln.cl.object"

---@class kiln.Stopwatch
---@field events kiln.Event[]
---@field nodes table<kiln.Event, kiln.GraphNode>
---@field seconds number?
local Stopwatch = {}
Stopwatch.__index = Stopwatch

local BATCH = 1024

---@type table<kiln.Device, boolean>
local known_timers = {}

---@param device kiln.Device
---@return boolean
function Stopwatch.has_real_timers(device)
   if known_timers[device] == nil then
      known_timers[device] = device.profiling_timer_resolution ~= 0
   end
   return known_timers[device]
end

---@return kiln.Stopwatch
function Stopwatch.new()
   return setmetatable({ events = {}, nodes = {}, seconds = 0.0 }, Stopwatch)
end

---@param event kiln.Event
---@return number? # Nil if the driver has no times for it.
local function duration(event)
   if native.event.status(event) ~= 0 then
      native.event.wait(event)
   end
   local queued, _, started, ended = native.event.times(event)
   return queued and (ended - started) * 1e-9
end

---Waits for the oldest events, and counts them.
---@param count integer
function Stopwatch:add_oldest(count)
   local events = self.events
   self.events = table.move(events, count + 1, #events, 1, {})
   for i = count, 1, -1 do -- Backwards, so that one wait is usually enough.
      -- The command may have failed.
      local is_known, seconds = pcall(duration, events[i])
      local node = self.nodes[events[i]]
      if is_known and seconds then
         self.seconds = self.seconds and self.seconds + seconds
         if node then
            node.seconds = seconds
         end
      end
   end
end

---@param record kiln.LaunchRecord|kiln.TransferRecord
---@param node kiln.GraphNode?  Gets the command's own time.
function Stopwatch:add(record, node)
   local subject = object.state(record.kernel or record.place.memory)
   local is_temporary = subject.program and (subject.program.build or {}).is_temporary
   if is_temporary or not Stopwatch.has_real_timers(object.state(subject.context).device) then
      self.seconds = nil
      return
   end
   local event = native.event.share(record.event) -- The script may release its own.
   self.events[#self.events + 1], self.nodes[event] = event, node
   if #self.events == 2 * BATCH then
      self:add_oldest(BATCH) -- The other half keeps the device busy meanwhile.
   end
end

---@return number? seconds  Nil if any of the commands ran where the timers are fake, or from a temporary build.
function Stopwatch:stop()
   self:add_oldest(#self.events)
   self.nodes = {}
   return self.seconds
end

return Stopwatch
