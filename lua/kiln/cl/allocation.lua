-- Lua's collector sees a buffer as a few bytes, so device memory is counted here instead.
local Hook = require "kiln.util.hook"
local contexts = require "kiln.cl.context"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local region = require "kiln.cl.region"
local text = require "kiln.util.text"

local allocation = {}

local MIN_COLLECTION_BYTES = 256 << 20
local LEAST_STEP_BYTES, MOST_STEP_BYTES = 64 << 10, 1 << 30
local bytes_until_collection = MIN_COLLECTION_BYTES

---Frees cached temporary memory. kiln.algo sets it.
allocation.free_spare = Hook.new()

local function collect()
   collectgarbage()
   -- The driver frees released memory only when the commands that use it are done.
   contexts.finish_all()
   bytes_until_collection = math.max(MIN_COLLECTION_BYTES, native.memory.total_bytes() // 4)
end

---Collects garbage as far as an allocation makes that worth while.
---@param state kiln.MemoryState
---@param bytes integer
local function make_room(state, bytes)
   local may_reuse = state.class == "buffer" and (state.placement or "device") == "device"
   if may_reuse and collectgarbage "isrunning" then
      -- As if Lua had allocated the bytes. That soon finds a dropped result, which is then reused.
      if not native.memory.has_spare(state.context, bytes) then
         collectgarbage("step", math.min(math.max(bytes, LEAST_STEP_BYTES), MOST_STEP_BYTES) >> 10)
      end
      if native.memory.has_spare(state.context, bytes) then
         return
      end
   end
   if bytes > bytes_until_collection then
      collect()
   end
   bytes_until_collection = bytes_until_collection - bytes
end

---Calls `attempt`, collecting first if much has been allocated, and again if memory runs out.
---@generic T
---@param who string
---@param state kiln.MemoryState
---@param attempt fun(): T?, string?, boolean?  Returns nil, a reason and whether memory ran out.
---@return T
function allocation.make(who, state, attempt)
   local bytes =
      allocation.check_size(who, state.context, state.type, state.shape, state.class == "image")
   make_room(state, bytes)
   local result, failure, is_out_of_memory = attempt()
   if is_out_of_memory then
      allocation.free_spare()
      collectgarbage()
      native.memory.free_spares()
      contexts.finish_all()
      result, failure, is_out_of_memory = attempt()
   end
   if is_out_of_memory then
      errors.raise(
         "%s: cannot allocate %s more while buffers and images hold %s (%s); "
            .. "release some or make them smaller",
         who,
         text.bytes(bytes),
         text.bytes(native.memory.total_bytes()),
         failure
      )
   end
   return errors.check(who, result, failure)
end

---The size of an allocation. Raises if it exceeds CL_DEVICE_MAX_MEM_ALLOC_SIZE.
---@param who string
---@param context kiln.Context
---@param type kiln.Type
---@param shape integer[]
---@param is_image boolean?
---@return integer bytes
function allocation.check_size(who, context, type, shape, is_image)
   local bytes = region.unchecked_volume(shape) * type.size
   local limit = context.device.max_mem_alloc_size
   if bytes > limit then
      errors.raise(
         "%s: %s of %s take %s, but the limit for one allocation on %s is %s, or %d bytes (%s); split the data",
         who,
         text.shape(shape),
         type.name,
         text.bytes(bytes),
         context.device.name,
         text.bytes(limit),
         limit,
         is_image and "CL_INVALID_IMAGE_SIZE" or "CL_INVALID_BUFFER_SIZE"
      )
   end
   return math.floor(bytes)
end

return allocation
