-- A pool of temporary device memory for each context. The queue is in-order, so a block can be
-- reused as soon as its last command has been enqueued.
local allocation = require "kiln.cl.allocation"
local check = require "kiln.util.check"
local contexts = require "kiln.cl.context"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local types = require "kiln.cl.types"

local scratch = {}

---@class kiln.ScratchBlock
---@field bytes kiln.Buffer
---@field size integer
---@field view kiln.Buffer?  The typed view from its last use.
---@field views table<kiln.Type, kiln.Buffer>  The last of each type, since making one is slow.
---@field is_in_use boolean?

local LEAST_BYTES = 4096
local MAX_WASTE = 16 -- A small request must not take the block that a large one will want next.

---The contexts that have a pool.
---@type table<kiln.Context, true>
local pooled_contexts = setmetatable({}, { __mode = "k" })

---@param context kiln.Context
---@return kiln.ScratchBlock[]
local function blocks_of(context)
   local state = object.state(context)
   state.scratch = state.scratch or {}
   return state.scratch
end

---A buffer whose content is undefined.
---@param who string
---@param context kiln.Context
---@param type kiln.Type
---@param shape integer[]
---@return kiln.Buffer
function scratch.allocate(who, context, type, shape)
   local state = { class = "buffer", context = context, type = type, shape = shape }
   return memories.allocate(who, state, { undefined = true })
end

---Frees the blocks that are not in use and whose size lies within the bounds.
---@param context kiln.Context
---@param least integer
---@param most integer
local function free(context, least, most)
   local blocks = blocks_of(context)
   for i = #blocks, 1, -1 do
      local block = blocks[i]
      if not block.is_in_use and block.size >= least and block.size <= most then
         object.release(table.remove(blocks, i).bytes)
      end
   end
end

allocation.free_spare:set(function()
   for context in pairs(pooled_contexts) do
      if object.is_live(context) then
         free(context, 0, math.maxinteger)
      end
   end
end)

---`algo.trim`.
---@param context any
function scratch.trim(context)
   context = context == nil and contexts.default() or context
   check.kind("algo.trim", "the argument", context, "context")
   free(context, 0, math.maxinteger)
   native.memory.free_spares(context)
end

---@param who string
---@param context kiln.Context
---@param size integer
---@return kiln.ScratchBlock
local function find_block(who, context, size)
   local blocks, best = blocks_of(context), nil
   for i = 1, #blocks do
      local block = blocks[i]
      local fits = not block.is_in_use and block.size >= size and block.size <= size * MAX_WASTE
      best = fits and not (best and best.size <= block.size) and block or best
   end
   if not best then
      -- The new block replaces slightly smaller ones, and has an eighth extra for further growth.
      free(context, size // MAX_WASTE + 1, size)
      size = math.max(size, math.min(size + size // 8, context.device.max_mem_alloc_size))
      best = {
         size = size,
         views = {},
         bytes = scratch.allocate(who, context, types.vector("uchar", 1), { size }),
      }
      blocks[#blocks + 1], pooled_contexts[context] = best, true
   end
   return best
end

---Reserves a block until `is_in_use` is cleared. Its `view` has `count` uninitialised elements.
---@param who string
---@param context kiln.Context
---@param type kiln.Type
---@param count integer
---@return kiln.ScratchBlock
function scratch.acquire(who, context, type, count)
   local size = count * types.state(type).size
   local block = find_block(who, context, math.max(size, LEAST_BYTES))
   block.is_in_use = true
   local view = block.views[type]
   if not (view and object.is_live(view) and object.state(view).count == count) then
      if view then
         object.release(object.state(view).parent)
      end
      view = block.bytes:slice(0, size):as(type, count)
   end
   block.view, block.views[type] = view, view
   return block
end

return scratch
