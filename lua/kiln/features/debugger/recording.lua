-- The commands of a frame or a load, with copies of what each launch read and wrote. A launch's
-- inputs are mostly the outputs of earlier ones, and share their copies.
local Capture = require "kiln.capture"
local closer = require "kiln.util.closer"
local kernels = require "kiln.cl.kernel"
local memories = require "kiln.cl.memory"
local object = require "kiln.cl.object"
local stream = require "kiln.cl.stream"

---A part of the script's memory, which this does not keep alive. An image counts pixels, not bytes.
---@class kiln.MemorySpan
---@field root integer  Identifies the memory that owns it.
---@field first integer
---@field size integer
---@field stride integer  Of an element.
---@field shape integer[]

---@alias kiln.Snapshot { memory: kiln.Memory, users: integer }

---@class kiln.RecordedCommand
---@field index integer
---@field kind "launch"|"copy"|"host"  The script wrote the memory, in the last.
---@field written kiln.MemorySpan[]
---@field source kiln.MemorySpan?  Of a copy of consecutive elements.
---@field kernel string?  This and what follows, of a launch.
---@field key string  "blur#2", as the inspector's graph has it.
---@field spans table<integer, kiln.MemorySpan>  By parameter.
---@field inputs kiln.Capture?  Nil if it has been dropped, or there is a `problem`.
---@field outputs kiln.Capture?  The same launch, over its results.
---@field problem string?
---@field snapshots kiln.Snapshot[]
---@field replay kiln.TraceReplay?  This and the next belong to a debugger, and are released with it.
---@field writers table<string, kiln.WriterMap>

---`after` counts the commands before it was shown. It has `count` pixels or vertices.
---@alias kiln.ShownMemory { span: kiln.MemorySpan, after: integer, count: integer }

---@class kiln.LaunchRecording
---@field commands kiln.RecordedCommand[]
---@field shown table<kiln.View, table<integer, kiln.ShownMemory>>  By layer; a picture has only the first.
---@field ids table<kiln.Memory, integer>
---@field latest table<kiln.Memory, kiln.Snapshot>  Of the roots that have not changed since.
---@field counts table<string, integer>
---@field bytes integer
---@field kept kiln.RecordedCommand[]  The launches that have copies, oldest first.
local Recording = {}
Recording.__index = Recording

Recording.MAX_BYTES, Recording.MAX_LAUNCHES = 1 << 30, 1000

---@return kiln.LaunchRecording
function Recording.new()
   local self = { commands = {}, shown = {}, counts = {}, bytes = 0, kept = {}, last_id = 0 }
   self.ids, self.latest = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })
   return setmetatable(self, Recording)
end

---@param memory kiln.Memory
---@return kiln.MemorySpan
function Recording:span_of(memory)
   local root, state = memories.root(memory), memories.state(memory)
   if not self.ids[root] then
      self.last_id = self.last_id + 1
      self.ids[root] = self.last_id
   end
   local stride = state.class == "image" and 1 or state.type.size
   return {
      root = self.ids[root],
      first = state.offset or 0,
      size = #memory * stride,
      stride = stride,
      shape = state.shape,
   }
end

---@private
---@param snapshot kiln.Snapshot
function Recording:release(snapshot)
   snapshot.users = snapshot.users - 1
   if snapshot.users == 0 and object.is_live(snapshot.memory) then
      self.bytes = self.bytes - #snapshot.memory * snapshot.memory.type.size
      object.release(snapshot.memory)
   end
end

---@private
---@param command kiln.RecordedCommand
---@param capture kiln.Capture  On the script's memory.
---@return kiln.Capture # On copies of that as it is now.
function Recording:copy(command, capture)
   local copies = {}
   for _, memory in ipairs(capture.memories) do
      local root = memories.root(memory)
      local snapshot = self.latest[root]
      if not snapshot or snapshot.users == 0 then
         snapshot = { memory = Capture.copy_memory(root), users = 0 }
         self.latest[root], self.bytes = snapshot, self.bytes + #root * root.type.size
      end
      copies[root], snapshot.users = snapshot.memory, snapshot.users + 1
      table.insert(command.snapshots, snapshot)
   end
   return capture:over(copies)
end

---Frees what a debugger has made for a launch.
---@param command kiln.RecordedCommand
function Recording.forget_replay(command)
   local _ <close> = command.replay
   for _, map in pairs(command.writers) do
      object.release(map.buffer)
   end
   command.replay, command.writers = nil, {}
end

---@private
---@param command kiln.RecordedCommand
---@param problem string
function Recording:drop(command, problem)
   Recording.forget_replay(command)
   for _, snapshot in ipairs(command.snapshots) do
      self:release(snapshot)
   end
   command.inputs, command.outputs, command.snapshots, command.problem = nil, nil, {}, problem
end

---@private
---@param command table
---@return kiln.RecordedCommand
function Recording:add(command)
   command.index = #self.commands + 1
   self.commands[command.index] = command
   return command
end

---@private
---@param command kiln.RecordedCommand
---@param capture kiln.Capture
---@return kiln.Capture? # A failed allocation is not the script's error.
function Recording:try_copy(command, capture)
   local has_room, copy = pcall(self.copy, self, command, capture)
   if not has_room then
      self:drop(command, "there is not enough device memory to copy it")
   end
   return has_room and copy or nil
end

---@param record kiln.LaunchRecord  About to be enqueued.
---@return kiln.RecordedCommand
---@return kiln.Capture
function Recording:add_launch(record)
   local state, capture = kernels.state(record.kernel), Capture.of(record)
   self.counts[state.name] = (self.counts[state.name] or 0) + 1
   local command = self:add { kind = "launch", kernel = state.name, written = {}, spans = {} }
   command.key = ("%s#%d"):format(state.name, self.counts[state.name])
   command.snapshots, command.writers = {}, {}
   for i, parameter in ipairs(state.parameters) do
      if memories.is_memory(record.arguments[i]) then
         command.spans[i] = self:span_of(record.arguments[i])
         command.written[#command.written + 1] = not parameter.read_only and command.spans[i] or nil
      end
   end
   while
      self.kept[1] and (self.bytes > Recording.MAX_BYTES or #self.kept >= Recording.MAX_LAUNCHES)
   do
      local limits = "only the last %d launches of a frame are kept, up to 1 GiB"
      self:drop(table.remove(self.kept, 1), limits:format(Recording.MAX_LAUNCHES))
   end
   command.problem = capture:unsupported_reason()
   command.inputs = not command.problem and self:try_copy(command, capture) or nil
   self.kept[#self.kept + 1] = command.inputs and command
   return command, capture
end

---@param command kiln.RecordedCommand  A launch that has just been enqueued.
---@param capture kiln.Capture
function Recording:add_outputs(command, capture)
   local launch = capture.launches[1]
   for i in pairs(command.spans) do
      if not launch.parameters[i].read_only then
         self.latest[memories.root(launch.arguments[i])] = nil
      end
   end
   command.outputs = command.inputs and self:try_copy(command, capture)
end

---@private
---@param region kiln.Region
---@return kiln.MemorySpan? # Nil unless its elements are consecutive.
function Recording:span_of_region(region)
   local span = self:span_of(region.memory)
   if region.flat then
      span.first, span.size =
         span.first + region.origin[1] * span.stride, region.count * span.stride
   end
   return (region.flat or region.count == #region.memory) and span or nil
end

---@private
---@param memory kiln.Memory
---@param region kiln.Region?
---@param source kiln.Region?
function Recording:add_transfer(memory, region, source)
   local written = region and self:span_of_region(region)
   local from = written and source and self:span_of_region(source)
   self.latest[memories.root(memory)] = nil
   self:add {
      kind = from and "copy" or "host",
      written = { written or self:span_of(memory) },
      source = from,
   }
end

---@param view kiln.View
---@param memory kiln.Memory  A picture, or the positions of one of a scene's layers.
---@param layer integer?
---@param count integer?
function Recording:add_shown(view, memory, layer, count)
   self.shown[view] = self.shown[view] or {}
   self.shown[view][layer or 1] =
      { span = self:span_of(memory), after = #self.commands, count = count or #memory }
end

---Records until the result is closed.
---@param on_launch (fun(command: kiln.RecordedCommand, has_run: boolean))?  Before and after each.
---@return table
function Recording:observe(on_launch)
   local command, capture
   local commands = stream.surround(function(record)
      command, capture = self:add_launch(record)
      local _ = on_launch and on_launch(command, false)
   end, function(record)
      if record.kind == "launch" and command then
         local launched = command
         self:add_outputs(command, capture)
         command, capture = nil, nil
         local _ = on_launch and on_launch(launched, true)
      elseif record.kind ~= "read" and record.kind ~= "launch" then
         self:add_transfer(record.place.memory, record.place, record.source)
      end
   end)
   local maps = stream.observe_maps(function(record)
      if record.mode ~= "read" then
         self:add_transfer(record.memory)
      end
   end)
   return closer(function()
      local _ <close> = commands
      local _ <close> = maps
   end)
end

---@param key string
---@return kiln.RecordedCommand?
function Recording:find(key)
   for _, command in ipairs(self.commands) do
      if command.key == key then
         return command
      end
   end
end

function Recording:close()
   for _, command in ipairs(self.kept) do
      self:drop(command, "its frame is over")
   end
   self.kept = {}
end
Recording.__close = Recording.close

return Recording
