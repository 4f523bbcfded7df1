-- Runs a traced build of one captured launch, on copies that are restored each time.
local buffers = require "kiln.cl.buffer"
local log = require "kiln.features.debugger.trace.log"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local stream = require "kiln.cl.stream"

---Some work-items: the global ID of the first, and how many there are along each of three axes.
---@alias kiln.Box { first: integer[], size: integer[] }

---@class kiln.TraceReplay
---@field program kiln.TracedProgram
---@field capture kiln.Capture  Its memory holds the inputs, and is left as it is.
---@field launch kiln.CapturedLaunch
---@field range kiln.Box
---@field copy kiln.Capture?  Its memory holds the last replay's outputs.
---@field real kiln.Capture?  Its memory holds the outputs of the real launch.
---@field log kiln.Buffer?
local Replay = {}
Replay.__index = Replay

local MAX_ITEMS = (1 << 32) - 2 -- The device numbers them in 32 bits.

---@param capture kiln.Capture  Of one launch.
---@param program kiln.TracedProgram  Of its kernel.
---@return kiln.TraceReplay
function Replay.new(capture, program)
   local launch, range = capture.launches[1], { first = {}, size = {} }
   for axis = 1, 3 do
      range.first[axis], range.size[axis] = launch.range.offset[axis] or 0, launch.range[axis] or 1
   end
   local self = { program = program, capture = capture, launch = launch, range = range }
   return setmetatable(self, Replay)
end

---@param item integer[]
---@return kiln.Box
function Replay.box_of(item)
   return { first = { item[1], item[2] or 0, item[3] or 0 }, size = { 1, 1, 1 } }
end

---@param item integer[]
---@return boolean
function Replay:has_item(item)
   for axis, first in ipairs(self.range.first) do
      if (item[axis] or 0) < first or (item[axis] or 0) >= first + self.range.size[axis] then
         return false
      end
   end
   return true
end

---@param item integer[]
---@return integer # Its number in the range, from 0, with x the fastest.
function Replay:rank_of(item)
   local rank = 0
   for axis = 3, 1, -1 do
      rank = rank * self.range.size[axis] + (item[axis] or 0) - self.range.first[axis]
   end
   return rank
end

---@param rank integer
---@return integer[] # As many numbers as the launch has axes.
function Replay:item_of(rank)
   local item = {}
   for axis = 1, #self.launch.range do
      local size = self.range.size[axis]
      item[axis], rank = self.range.first[axis] + rank % size, rank // size
   end
   return item
end

---@private
---@return kiln.Capture
function Replay:restore()
   for original, copy in pairs(self.copy and self.copy.copies or {}) do
      copy:copy_from(original)
   end
   self.copy = self.copy
      or self.capture:clone(function(launch, position)
         return self.program.parsed.may_write_const or not launch.parameters[position].read_only
      end)
   return self.copy
end

---@class kiln.ReplayRequest: kiln.LogRequest
---@field box kiln.Box
---@field variant kiln.TraceVariant
---@field program kiln.TracedProgram?  If it has a probe.
---@field answer_bytes integer?

---The result is valid until the next replay. With `answer_bytes` it is the caller's to release.
---@param request kiln.ReplayRequest
---@return kiln.Buffer # The log, of bytes.
function Replay:run(request)
   local _ <close> = stream.mute()
   local program, size, header = request.program or self.program, request.box.size, request.header
   local count = size[1] * size[2] * size[3]
   if count > MAX_ITEMS then
      error(("the debugger searches at most %d work-items; name one"):format(MAX_ITEMS), 0)
   end
   header.BOX_FIRST, header.BOX_SIZE, header.IS_ONE_ITEM = request.box.first, size, count == 1
   local handle, buffer = program:handle(request.variant), not request.answer_bytes and self.log
   if not buffer then
      local bytes = program.layout.answers + (request.answer_bytes or 0)
      buffer = buffers.new(program.build.context, "uchar", bytes)
      self.log = not request.answer_bytes and buffer or self.log
   end
   buffer:write(log.pack(program, request))
   local copy = self:restore()
   copy.launches[1].handle = handle
   native.kernel.bind_log(handle, buffer)
   copy:run()
   native.kernel.bind_log(handle, nil)
   return buffer
end

function Replay:close()
   local _ <close> = self.copy
   object.release(self.log)
   self.copy, self.log = nil, nil
end
Replay.__close = Replay.close

return Replay
