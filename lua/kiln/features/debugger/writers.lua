-- Finds the launch, the work-item and the store that last wrote some memory.
local Program = require "kiln.features.debugger.trace.program"
local Record = require "kiln.features.debugger.trace.record"
local Recording = require "kiln.features.debugger.recording"
local Replay = require "kiln.features.debugger.trace.replay"
local elements = require "kiln.cl.elements"
local gather = require "kiln.features.debugger.trace.gather"
local stream = require "kiln.cl.stream"

local writers = {}

local MAX_TURNS = 1 << 32

---One event of one work-item of one launch.
---@class kiln.Moment
---@field command kiln.RecordedCommand
---@field record kiln.ItemRecord
---@field clock integer

---@alias kiln.MemoryPart { root: integer, first: integer, size: integer }

---Raises if the launch cannot be debugged.
---@param command kiln.RecordedCommand
---@return kiln.TraceReplay
function writers.open(command)
   if not command.replay then
      local program, failure = nil, command.problem
      if command.inputs then
         program, failure = Program.of(command.inputs.launches[1].build, command.kernel)
      end
      if not program then
         error(("cannot debug %s(): %s"):format(command.kernel, failure), 0)
      end
      command.replay = Replay.new(command.inputs, program)
   end
   command.replay.real = command.outputs
   return command.replay
end

---@param a kiln.MemoryPart
---@param b kiln.MemoryPart
---@return boolean
local function overlap(a, b)
   return a.root == b.root and a.first < b.first + b.size and b.first < a.first + a.size
end

---@param command kiln.RecordedCommand
---@param part kiln.MemoryPart
---@return kiln.TraceTarget
function writers.target_of(command, part)
   local target = { size = part.size, biases = {} }
   for number, object in ipairs(writers.open(command).program.objects) do
      local span = object.is_parameter and command.spans[object.position]
      target.biases[number] = span and overlap(span, part) and span.first - part.first or nil
   end
   return target
end

---Most kernels write the element that has their own index. Trying that work-item first saves a build,
---and a run of the whole range.
---@param command kiln.RecordedCommand
---@param span kiln.MemorySpan
---@param part kiln.MemoryPart
---@return kiln.Moment?
local function try_own_element(command, span, part)
   local replay, index = writers.open(command), math.max(part.first - span.first, 0) // span.stride
   local item = #replay.launch.range == #span.shape and elements.coordinates(span.shape, index)
      or replay:item_of(index)
   local record = replay:has_item(item) and Record.new(replay, item)
   local clock = record
      and record.has_finished
      and not record.mismatch
      and record:find { target = writers.target_of(command, part) }
   if record and clock and replay.program.runs_groups then -- Another of its group may write later.
      local _ <close> = stream.mute()
      local event = record:at(clock)
      local target = { size = event.size, biases = { [event.object] = -event.offset } }
      local map = gather.writers(replay, target, event.size, { record = record, barriers = -1 })
      local _ <close> = map.buffer
      clock = gather.writer(map, 0) == replay:rank_of(item) and clock
   end
   return clock and { command = command, record = record, clock = clock } or nil
end

---@param command kiln.RecordedCommand
---@param span kiln.MemorySpan  That the launch may write.
---@param part kiln.MemoryPart
---@return kiln.Moment?
function writers.find_in_launch(command, span, part)
   local replay, key = writers.open(command), ("%d %d %d"):format(span.root, span.first, part.size)
   local moment = not command.writers[key] and try_own_element(command, span, part)
   if moment then
      return moment
   end
   command.writers[key] = command.writers[key]
      or gather.writers(replay, writers.target_of(command, span), part.size)
   local rank =
      gather.writer(command.writers[key], math.max(part.first - span.first, 0) // part.size)
   if not rank then
      return nil
   end
   local record = Record.new(replay, replay:item_of(rank))
   while record.is_running and record.max_turns < MAX_TURNS do
      record:extend(record.max_turns * 8)
   end
   local clock = record:find { target = writers.target_of(command, part) }
   if not clock then -- As where an atomic counter gives each work-item its place.
      record.mismatch = "in a replay by itself, this work-item writes elsewhere. The cause may be the "
         .. "order of atomics, or a data race, which `kiln check` finds"
   end
   return { command = command, record = record, clock = clock or record.length - 1 }
end

---@param recording kiln.LaunchRecording
---@param after integer  How many of its commands had run.
---@param part kiln.MemoryPart
---@return kiln.Moment?
---@return string? reason  Completes "It was ...".
function writers.find(recording, after, part)
   for index = after, 1, -1 do
      local command = recording.commands[index]
      for _, span in ipairs(command.written) do
         local source = overlap(span, part) and command.source
         if source then
            local stride = source.size // (span.size // span.stride)
            local first = source.first + (part.first - span.first) * stride // span.stride
            local size = math.max(part.size * stride // span.stride, 1)
            part = { root = source.root, first = first, size = size }
         elseif overlap(span, part) and command.kind == "host" then
            return nil, "written by the script"
         elseif overlap(span, part) then
            local was_open, moment = command.replay, writers.find_in_launch(command, span, part)
            if moment then
               return moment
            elseif not was_open then
               Recording.forget_replay(command)
            end
         end
      end
   end
   return nil, "written before this frame"
end

return writers
