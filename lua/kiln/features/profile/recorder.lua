-- Turns the stream of commands into time spans on the host's clock. It holds a bounded number of
-- events, and reads their timestamps in batches, so that the device never waits for it.
local closer = require "kiln.util.closer"
local compile = require "kiln.compiler.compile"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local paths = require "kiln.util.paths"
local stream = require "kiln.cl.stream"
local operations = require "kiln.features.profile.operations"
local timing = require "kiln.capture.timing"

local now, events = native.system.now, native.event

---The timeline of one queue.
---@class kiln.Track
---@field name string
---@field device kiln.Device
---@field clock kiln.Clock
---@field is_ordered boolean
---@field busy_until number

---One command. Times are seconds on the host's clock.
---@class kiln.Span
---@field operation kiln.ProfiledOperation
---@field track kiln.Track
---@field start number
---@field seconds number
---@field enqueued number
---@field began number?  When the host began a blocking call. `enqueued` is then its end.
---@field bytes integer?
---@field range integer[]?
---@field idle number?  How long the device was idle before it.
---@field paused number?  How much longer that took because the recorder was paused.
---@field previous kiln.ProfiledOperation?  The command before that idle time.
---@field event kiln.Event?
---@field started integer?  Nanoseconds on the device's clock.
---@field ended integer?

---@class kiln.SpanSink
---@field add_command fun(self, span: kiln.Span)
---@field add_build fun(self, name: string, start: number, seconds: number)

---@class kiln.SpanRecorder
---@field sinks kiln.SpanSink[]
---@field pending kiln.Span[]
---@field tracks table<kiln.Queue|kiln.Context, kiln.Track>
---@field counts table<string, integer>  How many contexts and queues have been named.
---@field offsets table<kiln.Device, number>  The host's clock minus each device's.
---@field latest table<kiln.Device, { ended: integer, operation: kiln.ProfiledOperation, paused: number }>
---@field lost integer  Commands that failed, or have no times.
---@field paused number  Seconds, in all.
---@field preview table?
---@field previewed number?
local Recorder = {}
Recorder.__index = Recorder

local BATCH = 1024

---@param sinks kiln.SpanSink[]
---@return kiln.SpanRecorder
function Recorder.new(sinks)
   local self =
      { sinks = sinks, pending = {}, counts = {}, offsets = {}, latest = {}, lost = 0, paused = 0 }
   self.tracks = setmetatable({}, { __mode = "k" })
   return setmetatable(self, Recorder)
end

---@param context kiln.Context
---@param queue kiln.Queue?
---@return kiln.Track
function Recorder:track_of(context, queue)
   if not self.tracks[queue or context] then
      local device, kind = object.state(context).device, queue and "queue" or "default queue"
      local number = (self.counts[kind] or 0) + 1
      self.counts[kind], self.tracks[queue or context] =
         number, {
            name = (queue or number > 1) and kind .. " " .. number or kind,
            device = device,
            clock = timing.clock_of(device),
            is_ordered = not (queue and object.state(queue).out_of_order),
            busy_until = 0,
         }
   end
   return self.tracks[queue or context]
end

---@param span kiln.Span
function Recorder:add(span)
   self.pending[#self.pending + 1] = span
   if #self.pending >= 2 * BATCH then
      self:flush(BATCH) -- The other half keeps the device busy meanwhile.
   end
end

---If the driver's event timestamps are unusable, commands must run one at a time to be timed.
function Recorder:serialize()
   self.preview = self.preview
      or stream.preview(function(record)
         local context = object.state(record.kernel).context
         if self:track_of(context, record.queue).clock == "host" then
            native.context.finish(context)
            self.previewed = now()
         end
      end)
end

---@param record kiln.LaunchRecord|kiln.TransferRecord
function Recorder:observe(record)
   local memory = record.place and record.place.memory
   local track = self:track_of(object.state(record.kernel or memory).context, record.queue)
   local span = { track = track, enqueued = now(), began = record.began }
   span.operation = operations.of(record, track.device)
   span.range = record.range and record.range.size
   span.bytes = memory and record.place.count * object.state(memory).type.size
   if track.clock == "host" then
      local start = record.began or record.kernel and self.previewed or span.enqueued
      self.previewed = nil
      self:serialize()
      events.wait(record.event)
      span.started, span.ended = math.floor(start * 1e9), math.floor(now() * 1e9)
   else
      span.event = events.share(record.event) -- The script may release its own.
   end
   self:add(span)
end

---@param record kiln.MapRecord
function Recorder:observe_map(record)
   local track = self:track_of(object.state(record.memory).context)
   local span =
      { track = track, began = record.started, enqueued = record.started + record.seconds }
   span.operation, span.bytes, span.seconds =
      operations.of(record, track.device), record.bytes, record.seconds
   self:add(span)
end

---@param span kiln.Span
---@return number offset  An upper bound on the host's clock minus the device's.
local function read_times(span)
   local event <close> = assert(span.event)
   span.event = nil
   if events.status(event) ~= 0 then
      events.wait(event)
   end
   local queued, _, started, ended = events.times(event)
   span.started, span.ended = assert(started), math.max(assert(ended), started)
   return span.enqueued - (span.began and ended or queued) * 1e-9
end

---@param span kiln.Span
---@param offset number
function Recorder:place(span, offset)
   local track = span.track
   span.start, span.seconds = span.started * 1e-9 + offset, (span.ended - span.started) * 1e-9
   if track.is_ordered then -- Offsets differ a little between batches.
      span.start = math.max(span.start, track.busy_until)
      track.busy_until = span.start + span.seconds
   end
   local latest = self.latest[track.device]
   if latest and span.started > latest.ended then
      local gap = (span.started - latest.ended) * 1e-9
      span.paused = math.min(self.paused - latest.paused, gap)
      span.idle, span.previous = gap - span.paused, latest.operation
   end
   if not latest or span.ended > latest.ended then
      self.latest[track.device] =
         { ended = span.ended, operation = span.operation, paused = self.paused }
   end
end

---Waits for the oldest commands, and hands them to the sinks.
---@param count integer?  Default: all.
function Recorder:flush(count)
   local pending, timed, offsets = self.pending, {}, {}
   count = count or #pending
   self.pending = table.move(pending, count + 1, #pending, 1, {})
   for i = count, 1, -1 do -- Backwards, so that one wait is usually enough.
      local span, has_times, offset = pending[i], true, 0
      if span.event then
         has_times, offset = pcall(read_times, span)
      end
      if not has_times then
         self.lost = self.lost + 1
      elseif span.started then
         local device = span.track.device
         offsets[device] = math.min(offsets[device] or offset, offset)
      end
      timed[#timed + 1] = has_times and span or nil
   end
   for device, offset in pairs(offsets) do
      self.offsets[device] = offset
   end
   for _, span in ipairs(timed) do
      if not span.started then -- A map has only the host's times.
         span.started = math.floor((span.began - (self.offsets[span.track.device] or 0)) * 1e9)
         span.ended = span.started + math.floor(span.seconds * 1e9)
      end
   end
   table.sort(timed, function(a, b)
      return a.started < b.started
   end)
   for _, span in ipairs(timed) do
      self:place(span, self.offsets[span.track.device] or 0)
      for _, sink in ipairs(self.sinks) do
         sink:add_command(span)
      end
   end
end

---Records commands until the result is closed. Call `flush` for the last of them.
---@return table
function Recorder:record()
   local observer = stream.observe(function(record)
      self:observe(record)
   end)
   local map_observer = stream.observe_maps(function(record)
      self:observe_map(record)
   end)
   for _, track in pairs(self.tracks) do
      if track.clock == "host" then
         self:serialize()
      end
   end
   return closer(function()
      local _ <close> = observer
      local _ <close> = map_observer
      local _ <close> = self.preview
      self.preview = nil
   end)
end

---Leaves the time until the result is closed out of the gaps, and its builds out of the profile.
---@return table
function Recorder:pause()
   self:flush()
   local began, builds = now(), compile.on_built:set(nil)
   return closer(function()
      local _ <close> = builds
      self.paused = self.paused + now() - began
   end)
end

---@return table # Close it to stop recording builds.
function Recorder:follow_builds()
   return compile.on_built:set(function(origin, began)
      local seconds = now() - began
      for _, sink in ipairs(self.sinks) do
         sink:add_build(paths.name(origin), began, seconds)
      end
   end)
end

return Recorder
