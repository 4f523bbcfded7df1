-- Moves elements between the host and device memory without holding a second copy of them.
local allocation = require "kiln.cl.allocation"
local buffers = require "kiln.cl.buffer"
local closer = require "kiln.util.closer"
local errors = require "kiln.util.errors"
local host_arrays = require "kiln.cl.host_array"
local launch_stream = require "kiln.cl.stream"
local memory = require "kiln.cl.memory"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local region = require "kiln.cl.region"

local staged_transfer = {}

---The size of each of the two staging arrays.
staged_transfer.piece_bytes = 4 << 20

---Whether mapping a buffer is zero-copy. On a GPU the driver makes a copy.
---@param device kiln.Device
---@return boolean
function staged_transfer.maps_in_place(device)
   return device.type == "cpu" or device.type == "simulator"
end

---Fills or empties the start of `array`, which stands for `count` elements from index `first` on.
---@alias kiln.PieceHandler fun(array: kiln.HostArray, first: integer, count: integer)

---An image is split only along its last axis.
---@param who string
---@param target kiln.Memory
---@param first integer
---@param count integer
---@return kiln.Region
local function region_of(who, target, first, count)
   if object.state(target).class == "buffer" then
      return region.run(who, target, first, count)
   end
   local size = target.shape
   local origin, step = { table.unpack({ 0, 0, 0 }, 1, #size) }, #target // size[#size]
   origin[#size], size[#size] = first // step, count // step
   return region.box(who, target, origin, size)
end

---@param who string
---@param kind "read"|"write"
---@param place kiln.Region
---@param array kiln.HostArray
---@return kiln.Event
local function start(who, kind, place, array)
   local request = { kind = kind, place = place, size = place.size, host = array, event = true }
   return errors.check(who, native.transfer.enqueue(request)) --[[@as kiln.Event]]
end

---@param event kiln.Event?
local function finish(event)
   local closing <close> = event
   if closing then
      closing:wait()
   end
end

---@param who string
---@param mode "read"|"overwrite"
---@param target kiln.Memory
---@return kiln.HostArray? # Nil unless mapping saves a copy.
local function map_in_place(who, mode, target)
   local state = object.state(target)
   if not staged_transfer.maps_in_place(state.context.device) then
      return nil
   elseif state.class == "buffer" then
      return host_arrays.map(who, target --[[@as kiln.Buffer]], mode)
   elseif
      (target --[[@as kiln.Image]]).kind == "image2d_t" and not launch_stream.wants_maps()
   then -- Tools expect buffers.
      host_arrays.wait_for_device(state.context)
      return (native.host.map(target, mode))
   end
end

---Has `handle` read or fill all of `target` at once.
---@param who string
---@param kind "read"|"write"
---@param target kiln.Memory
---@param handle fun(array: kiln.HostArray)
function staged_transfer.whole(who, kind, target, handle)
   local mapped <close> = map_in_place(who, kind == "read" and "read" or "overwrite", target)
   if mapped then
      return handle(mapped)
   end
   local array <close> = host_arrays.scratch(who, #target * target.type.size)
   if kind == "write" then
      handle(array)
   end
   finish(start(who, kind, region.run(who, target), array))
   if kind == "read" then
      handle(array)
   end
end

---Double-buffers: calls `handle` for one piece while another is being transferred.
---@param who string
---@param kind "read"|"write"
---@param target kiln.Memory
---@param step integer  Pieces hold a multiple of this many elements.
---@param handle kiln.PieceHandler
local function stream(who, kind, target, step, handle)
   local total, size = #target, target.type.size
   local length = math.min(math.max(staged_transfer.piece_bytes // (step * size), 1) * step, total)
   local is_split = length < total -- Pinning takes longer than one small transfer.
   local one <close> = is_split and buffers.staging(target.context, "uchar", length * size)
      or host_arrays.scratch(who, length * size)
   local other <close> = is_split and buffers.staging(target.context, "uchar", length * size)
   local array, spare, previous = one, other or one, nil
   for first = 0, total - 1, length do
      local count = math.min(length, total - first)
      if kind == "write" then
         handle(array, first, count)
      end
      local event = start(who, kind, region_of(who, target, first, count), array)
      finish(previous)
      if kind == "read" and previous then
         handle(spare, first - length, length)
      end
      array, spare, previous = spare, array, event
   end
   finish(previous)
   if kind == "read" then
      local last = (total - 1) // length * length
      handle(spare, last, total - last)
   end
end

---Makes memory and has `fill` give it its content. If that fails, the memory is freed at once.
---@param who string
---@param state kiln.MemoryState
---@param undefined boolean
---@param fill fun(made: kiln.Memory)
---@return kiln.Memory
function staged_transfer.create(who, state, undefined, fill)
   local made = memory.allocate(who, state, { undefined = undefined })
   local is_filled = false
   local _ <close> = closer(function()
      if not is_filled then
         object.release(made)
      end
   end)
   if #made > 0 then
      fill(made)
   end
   is_filled = true
   return made
end

---The state of a buffer that the device can make.
---@param input kiln.Input
---@param type kiln.Type
---@param shape integer[]
---@return kiln.MemoryState
function staged_transfer.describe(input, type, shape)
   allocation.check_size(input.who, input.context, type, shape)
   local context = input.context
   return { class = "buffer", context = context, placement = "device", type = type, shape = shape }
end

---A new buffer, whose pieces `produce` makes in order.
---@param who string
---@param state kiln.MemoryState
---@param step integer
---@param produce kiln.PieceHandler
---@return kiln.Memory
function staged_transfer.load(who, state, step, produce)
   local in_place = staged_transfer.maps_in_place(state.context.device)
   -- A GPU allocates on first use: clearing costs it little, and can be retried if memory is short.
   return staged_transfer.create(who, state, in_place, function(made)
      if not in_place then
         return stream(who, "write", made, step, produce)
      end
      local array <close> = host_arrays.map(who, made --[[@as kiln.Buffer]], "overwrite")
      produce(array, 0, #made)
   end)
end

---Hands the pieces of `source` to `consume`, in order.
---@param who string
---@param source kiln.Memory
---@param step integer  For a buffer: pieces hold a multiple of this many elements.
---@param consume kiln.PieceHandler
function staged_transfer.save(who, source, step, consume)
   if #source == 0 then
      return
   elseif object.state(source).class == "image" then
      stream(who, "read", source, #source // source.shape[#source.shape], consume)
   elseif staged_transfer.maps_in_place(source.context.device) then
      local array <close> = host_arrays.map(who, source --[[@as kiln.Buffer]], "read")
      consume(array, 0, #source)
   else
      stream(who, "read", source, step, consume)
   end
end

return staged_transfer
