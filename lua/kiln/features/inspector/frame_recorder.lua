-- Records a frame for the inspector: its graph, its times, and what was on its wires.
local Builder = require "kiln.features.inspector.graph"
local Snapshots = require "kiln.features.inspector.snapshots"
local Stopwatch = require "kiln.capture.timing.stopwatch"
local closer = require "kiln.util.closer"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local stream = require "kiln.cl.stream"

---@class kiln.Recording
---@field builder kiln.GraphBuilder
---@field snapshots kiln.Snapshots
---@field stopwatch kiln.Stopwatch
---@field budget integer  Bytes left for wires that are not selected.

---@class kiln.FrameRecorder
---@field graph kiln.Graph  Of the last committed frame; empty before there is one.
---@field selected string?  The key of the wire to keep whatever its size.
---@field private pending kiln.Recording?
---@field private committed kiln.Recording?
---@field private retired kiln.Snapshots?
local FrameRecorder = {}
FrameRecorder.__index = FrameRecorder

local BUDGET_BYTES = 64 << 20

---@return kiln.FrameRecorder
function FrameRecorder.new()
   return setmetatable({ graph = Builder.new().graph }, FrameRecorder)
end

---@param memory kiln.Memory?
---@return kiln.Memory?
local function if_readable(memory)
   return memory and object.is_live(memory) and not native.memory.is_mapped(memory) and memory
      or nil
end

---@private
---@param recording kiln.Recording
---@param wire kiln.Wire
function FrameRecorder:keep(recording, wire)
   local memory = if_readable(recording.builder:holder(wire))
   if not memory or recording.snapshots.copies[wire.key] then
      return
   end
   local cost = wire.key == self.selected and 0 or wire.producer and #memory * memory.type.size
   -- A failed allocation is not the script's error. The wire is just not kept.
   if
      cost
      and cost <= recording.budget
      and pcall(recording.snapshots.take, recording.snapshots, wire.key, memory)
   then
      recording.budget = recording.budget - cost
   end
end

---@private
---@param recording kiln.Recording
---@param record kiln.LaunchRecord|kiln.TransferRecord
function FrameRecorder:observe(recording, record)
   local uses, wires = Builder.uses(record), recording.builder.graph.wires
   if self.committed then
      self.committed.builder:overwrite(uses)
   end
   local known = #wires
   local node = recording.builder:add(record, uses)
   for i = known + 1, #wires do
      self:keep(recording, wires[i])
   end
   recording.stopwatch:add(record, node)
   -- The window runs during any wait above, and may have cleared the capture.
   if self.pending ~= recording then
      recording.snapshots:release()
   end
end

---Copies the selected wire if this launch is its first reader, since the launch may change it.
---@private
---@param recording kiln.Recording
---@param record kiln.LaunchRecord
function FrameRecorder:preview(recording, record)
   local place = recording.builder:next_key(object.state(record.kernel).name)
   for _, use in ipairs(Builder.uses(record)) do
      if place .. "<" .. use.label == self.selected and if_readable(use.memory) then
         pcall(recording.snapshots.take, recording.snapshots, self.selected, use.memory)
      end
   end
end

---Observes one frame, until the result is closed.
---@return table
function FrameRecorder:record()
   local recording = {
      builder = Builder.new(),
      snapshots = Snapshots.new(self.pending and self.pending.snapshots or self.retired),
      stopwatch = Stopwatch.new(),
      budget = BUDGET_BYTES,
   }
   self.pending, self.retired = recording, nil
   local commands = stream.observe(function(record)
      if self.pending == recording then
         self:observe(recording, record)
      end
   end)
   local previews = (self.selected or ""):find "<"
      and stream.preview(function(record)
         if self.pending == recording then
            self:preview(recording, record)
         end
      end)
   local maps = stream.observe_maps(function(record) -- They are not drawn, but may change a wire.
      for _, affected in pairs { recording, self.committed } do
         affected.builder:overwrite(Builder.uses(record))
      end
   end)
   return closer(function()
      local _ <close> = commands
      local _ <close> = previews
      local _ <close> = maps
   end)
end

---Makes the recorded frame the one that `graph` and `contents` describe.
function FrameRecorder:commit()
   local recording = self.pending
   if not recording then
      return
   end
   recording.builder.graph.seconds = recording.stopwatch:stop()
   if self.pending == recording then
      recording.snapshots:trim()
      self.retired = self.committed and self.committed.snapshots
      self.graph, self.committed, self.pending = recording.builder.graph, recording, nil
   end
end

---The memory as it was on that wire of `graph`. Use it at once and only to read: it is either a
---snapshot that a later frame reuses, or the script's own memory if no recorded command has
---written that since.
---@param wire kiln.Wire
---@return kiln.Memory? # Nil if it was not kept: select the wire and record another frame.
function FrameRecorder:contents(wire)
   local recording = self.committed
   return recording
      and (
         if_readable(recording.snapshots.copies[wire.key])
         or if_readable(recording.builder:holder(wire))
      )
end

---Frees every snapshot, and forgets the graph and any frame that is being recorded.
function FrameRecorder:clear()
   for _, recording in pairs { self.pending, self.committed } do
      recording.snapshots:release()
   end
   if self.retired then
      self.retired:release()
   end
   self.graph, self.pending, self.committed, self.retired = Builder.new().graph, nil, nil, nil
end

---@class kiln.FrameTimer
---@field seconds number?  Of the last committed frame; nil if the timers are fake, or it was too long.
---@field max_commands number
---@field private pending kiln.Stopwatch?
local Timer = {}
Timer.__index = Timer

---Returns a recorder that only measures a frame's device time.
---@param max_commands integer?  A frame with more commands is not timed.
---@return kiln.FrameTimer
function FrameRecorder.timer(max_commands)
   return setmetatable({ max_commands = max_commands or math.huge }, Timer)
end

---@return table
function Timer:record()
   local stopwatch, count, observing = Stopwatch.new(), 0, nil
   self.pending = stopwatch
   observing = stream.observe(function(record)
      count = count + 1
      stopwatch:add(record)
      if count > self.max_commands then
         local _ <close> = observing
         stopwatch.seconds = nil
      end
   end)
   return observing
end

function Timer:commit()
   local stopwatch = self.pending
   if stopwatch then
      self.pending = nil
      self.seconds = stopwatch:stop()
   end
end

return FrameRecorder
