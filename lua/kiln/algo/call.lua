-- One call of an algorithm: the device's properties, its cached programs, and scratch memory. Hold
-- it in a `<close>` variable.
local arguments = require "kiln.algo.arguments"
local errors = require "kiln.util.errors"
local host_arrays = require "kiln.cl.host_array"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local programs = require "kiln.cl.program"
local quirks = require "kiln.cl.quirks"
local region = require "kiln.cl.region"
local scratch = require "kiln.algo.scratch"
local stream = require "kiln.cl.stream"
local transfer = require "kiln.cl.transfer"
local types = require "kiln.cl.types"

---@class kiln.AlgoTarget
---@field is_gpu boolean  Use many work-items that share local memory, not a few that loop.
---@field is_nvidia boolean  Whether inline PTX is available.
---@field has_double_tensor_cores boolean
---@field group integer  The work-group size for simple kernels: a power of two.
---@field units integer  Compute units.
---@field max_iterations integer  The limit on a work-item's loop iterations, over all of its loops.
---@field cache kiln.PlanCache

---@class kiln.AlgoCall: kiln.AlgoTarget
---@field who string
---@field context kiln.Context
---@field plans table?  The root of the cache that holds its constants.
---@field blocks kiln.ScratchBlock[]?
---@field staged [kiln.Buffer, kiln.Buffer][]?  Unaligned outputs, each with its aligned copy.
local Call = {}

---For tests: selects the CPU kernels or the portable GPU kernels on any device. "full gpu" also
---gives a simulator work-groups as large as a GPU's.
---@type "cpu"|"gpu"|"full gpu"|nil
Call.forced = nil

---A tree, in which a plan's path is what it depends on.
---@class kiln.PlanCache
---@field root table
---@field count integer  Of plans.

local MAX_PLANS = 256 -- A script may make a new expression in every frame.
local PLAN = {} -- The key of a node's plan.
local ONE, NONE = { 1 }, {}
local fetched = host_arrays.scratch("kiln.algo", 256) -- The largest element of a reduction.
local BYTES, MAX_CONSTANT_BYTES = {}, 1 << 28 -- The key of what the root's plans hold, and its limit.
local NVIDIA = 0x10DE
local WARP = 32 -- The smallest work-group size that the GPU kernels support.
local ALIGNMENT = 128 -- Of the widest vector.

---@param device kiln.Device
---@return kiln.AlgoTarget
local function describe(device)
   -- The warp instructions of kernels/algo/warp.h are those of Volta and later.
   local is_nvidia = device.vendor_id == NVIDIA and (device.compute_capability_major_nv or 0) >= 7
   local target = { is_gpu = device.type ~= "cpu", is_nvidia = is_nvidia, group = 256 }
   if Call.forced then
      target.is_gpu, target.is_nvidia = Call.forced ~= "cpu", false
   end
   target.has_double_tensor_cores = target.is_nvidia and device.compute_capability_major_nv == 9
   -- rusticl claims groups of 1,024 for llvmpipe, but gives no kernel more than 32. A simulator
   -- spends as long on an idle work-item as on a busy one.
   local is_small = device.software or device.type == "simulator" and Call.forced ~= "full gpu"
   while target.group > (is_small and WARP or device.max_work_group_size) do
      target.group = target.group // 2
   end
   target.is_gpu = target.is_gpu and target.group >= WARP
   target.units, target.cache = device.max_compute_units, { root = {}, count = 0 }
   -- llvmpipe silently ends all loops once they have run 65,535 iterations in total.
   target.max_iterations = device.software and 60000 or math.maxinteger
   return target
end

---@param who string  Such as "algo.sum".
---@param context kiln.Context
---@return kiln.AlgoCall
function Call.begin(who, context)
   local state, key = object.state(context), Call.forced or "own"
   state.call_classes = state.call_classes or {}
   local class = state.call_classes[key]
   if not class then
      class = { __index = describe(context.device), __close = Call.finish }
      for name, method in pairs(Call) do -- One lookup finds either.
         class.__index[name] = method
      end
      state.call_classes[key] = class
   end
   return setmetatable({ who = who, context = context }, class) --[[@as kiln.AlgoCall]]
end

---@param failure any
function Call:finish(failure)
   local blocks, staged = self.blocks or NONE, self.staged or NONE
   for i = 1, #blocks do
      blocks[i].is_in_use = false
   end
   for i = 1, failure == nil and #staged or 0 do
      staged[i][1]:slice():copy_from(staged[i][2])
   end
end

---The node of the cache that two more keys lead to. Making a plan again, or only a string that
---names it, would take longer than a small launch.
---@param node table?  By default the root.
---@param key any
---@param value any
---@return table
function Call:descend(node, key, value)
   node = node or self.cache.root
   local by_value = node[key] or {}
   local child = by_value[value]
   if not child then
      child = {}
      node[key], by_value[value] = by_value, child
   end
   return child
end

---The node's plan, which `make(...)` gives the first time.
---@generic T
---@param node table
---@param make fun(...): T
---@return T
function Call:plan(node, make, ...)
   if not node[PLAN] then
      local cache = self.cache
      cache.count = (cache.count + 1) % MAX_PLANS
      cache.root = cache.count == 0 and {} or cache.root
      node[PLAN] = make(...)
   end
   return node[PLAN]
end

---Caches the result of `make(...)` by purpose, subject and context.
---@generic T
---@param purpose string
---@param subject any  Such as a type.
---@param make fun(...): T
---@return T
function Call:cached(purpose, subject, make, ...)
   return self:plan(self:descend(nil, purpose, subject), make, ...)
end

---A program from kernels/algo/, built once for each context and set of macros.
---@param file string
---@param defines table?
---@return kiln.Program
function Call:program(file, defines)
   local node = self:descend(nil, "program", file)
   for macro, value in pairs(defines or {}) do
      node = self:descend(node, macro, value)
   end
   -- Warnings would be about lines that the user did not write.
   return self:plan(node, programs.builtin, self.context, "algo/" .. file, defines, "-w")
end

---Returns an uninitialised flat buffer that is valid until the call ends. Never release it.
---@param type kiln.Type|string
---@param count integer
---@return kiln.Buffer
function Call:scratch(type, count)
   local block = scratch.acquire(self.who, self.context, types.check(self.who, type), count)
   self.blocks = self.blocks or {}
   self.blocks[#self.blocks + 1] = block
   return block.view
end

---Returns an uninitialised buffer for the script to keep.
---@param type kiln.Type|string
---@param shape integer[]
---@return kiln.Buffer
function Call:result(type, shape)
   return scratch.allocate(self.who, self.context, types.check(self.who, type), shape)
end

---`buffer:get(index)`, without the checks that a script's call needs, for up to 256 bytes.
---@param buffer kiln.Buffer
---@param index integer
---@return any
function Call:fetch(buffer, index)
   local type = memories.state(buffer).type
   local place = { memory = buffer, origin = { index }, size = ONE, count = 1, flat = true }
   transfer.submit(self.who, { kind = "read", place = place, size = ONE, host = fetched }, NONE)
   return native.type.unpack(type, native.host.get_bytes(fetched, 0, types.state(type).size))[1]
end

---`buffer:fill(0)`, likewise, for elements of whole words.
---@param buffer kiln.Buffer
function Call:clear(buffer)
   local size = { memories.state(buffer).count }
   local place = { memory = buffer, origin = { 0 }, size = size, count = size[1], flat = true }
   transfer.submit(self.who, { kind = "fill", place = place, size = size, host = "\0\0\0\0" }, NONE)
end

---Returns a flat buffer for a plan to keep, which `fill` has written.
---@param type kiln.Type|string
---@param count integer
---@param fill fun(buffer: kiln.Buffer)
---@return kiln.Buffer
function Call:constants(type, count, fill)
   local _ <close> = stream.mute() -- Or undoing this frame would erase it, and leave the plan.
   local buffer, cache = self:result(type, { count }), self.cache
   fill(buffer)
   if not self.plans then -- Only the call's first table empties a full cache, or none would stay.
      self.plans = cache.root
      cache.root = (cache.root[BYTES] or 0) > MAX_CONSTANT_BYTES and {} or cache.root
   end
   self.plans[BYTES] = (self.plans[BYTES] or 0) + count * buffer.type.size
   return buffer
end

---Returns a flat copy that is valid until the call ends.
---@param buffer kiln.Buffer
---@return kiln.Buffer
function Call:copy(buffer)
   local copy = self:scratch(buffer.type, #buffer)
   copy:copy_from(buffer)
   return copy
end

---@param buffer kiln.Buffer
---@return boolean
function Call:is_aligned(buffer)
   local offset = memories.state(buffer).offset
   return offset == 0
      or offset % math.max(ALIGNMENT, self.context.device.mem_base_addr_align // 8) == 0
end

---The buffer that a kernel should read: `buffer` itself, or a flat copy if it is an unaligned slice.
---Kernels can then load whole vectors, and no launch has to make a copy of its own.
---@param buffer kiln.Buffer
---@param output kiln.Buffer?  Also copy if it overlaps this,
---@param is_elementwise boolean?  unless each work-item reads only the element that it writes.
---@return kiln.Buffer
function Call:input(buffer, output, is_elementwise)
   if output then
      local overlaps, coincides = arguments.overlap(buffer, output)
      if overlaps and not (is_elementwise and coincides) then
         return self:copy(buffer)
      end
   end
   return self:is_aligned(buffer) and buffer or self:copy(buffer)
end

---Like `input`, for a buffer that kernels write. A copy is written back when the call ends.
---@param buffer kiln.Buffer
---@return kiln.Buffer
function Call:output(buffer)
   local staged = self:input(buffer)
   if staged ~= buffer then
      self.staged = self.staged or {}
      table.insert(self.staged, { buffer, staged })
   end
   return staged
end

---Halves a power of two until the tile of that size fits in local memory.
---@param size integer
---@param bytes fun(size: integer): number
---@return integer
function Call:fit_tile(size, bytes)
   local device = self.context.device
   local room = device.local_mem_size // (quirks.of(device).counts_local_memory_twice and 2 or 1)
   -- A simulator would spend seconds on the idle part of a large tile.
   size = device.type == "simulator" and math.min(size, 8) or size
   while size > 1 and bytes(size) > room do
      size = size // 2
   end
   return size
end

---An NDRange of at least `count` work-items. The work-group size is fixed, because PoCL recompiles
---the kernel for each size.
---@param count integer
---@return table
function Call:range(count)
   return { count, group = self.group, pad = true }
end

---An NDRange of `count` work-groups.
---@param count integer
---@param group integer
---@return table
function Call.groups(count, group)
   return { count * group, group = group }
end

---`count / size`, rounded up.
---@param count integer
---@param size integer
---@return integer
function Call.ceil_div(count, size)
   return (count + size - 1) // size
end

---The least power of two that is at least `count`.
---@param count integer
---@return integer
function Call.ceil_power(count)
   return 1 << region.bits_for(count)
end

local WORDS = { [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "uint2", [16] = "uint4" }

---The widest type in which elements of this size can be copied as raw words.
---@param size integer  Of an element.
---@return string name
---@return integer count  In one element.
function Call.word(size)
   local word_size = math.min(size & -size, 16) -- The largest power of two that divides it.
   return WORDS[word_size], size // word_size
end

---The narrower of uint and ulong that can hold `count`.
---@param count integer
---@return string
function Call.index_type(count)
   return count < 1 << 32 and "uint" or "ulong"
end

---@param format string
---@param ... any
---@return any
function Call:raise(format, ...)
   return errors.raise("%s: " .. format, self.who, ...)
end

return Call
