-- `algo.transpose`.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local destination = require "kiln.algo.destination"
local errors = require "kiln.util.errors"
local memories = require "kiln.cl.memory"
local region = require "kiln.cl.region"

local transpose = {}

local WHO = "algo.transpose"
local MAX_ELEMENT_WORDS = 1024
local GPU_ITEMS, CPU_TILE_BYTES = 8, 16384
local OPTIONS = { into = "buffer" }

---@class kiln.TransposePlan
---@field program kiln.Program
---@field group integer
---@field area_bits integer  A tile has 2 to this power elements.

---@param call kiln.AlgoCall
---@param size integer  Of an element.
---@return kiln.TransposePlan
local function make_plan(call, size)
   local word, words = Call.word(size)
   if words > MAX_ELEMENT_WORDS then
      call:raise("elements of %d bytes are too large; transpose their indices", size)
   end
   local defines, group = { WORD = word, WORDS = words }, 1
   local area
   if call.is_gpu then
      group = call.group
      area = group
         * call:fit_tile(size > 4 and GPU_ITEMS // 2 or GPU_ITEMS, function(items)
            return (items + 1) * group * size // words
         end)
      defines.GROUP, defines.AREA = group, area
   else
      area = math.min(CPU_TILE_BYTES // size, call.max_iterations // (4 * words + 8))
      if words == 1 and size <= 8 then
         defines.WORD, defines.SIDE = size == 8 and "ulong" or word, size == 1 and 16 or 8
      end
   end
   return {
      program = call:program("transpose.cl", defines),
      group = group,
      area_bits = region.bits_for(area),
   }
end

---@param buffer kiln.Buffer
---@param options table?
---@return kiln.Buffer
function transpose.transpose(buffer, options)
   arguments.buffer(WHO, "the first argument", buffer)
   local into, state = check.options(WHO, options, OPTIONS).into, memories.state(buffer)
   local width, height, depth = table.unpack(state.shape)
   if not height then
      errors.raise("%s: the buffer is 1D; give it a shape with buffer:as(type, width, height)", WHO)
   end
   local call <close> = Call.begin(WHO, state.context)
   local plan = call:cached(WHO, state.type, make_plan, call, state.type.size)
   local result = destination.shaped(call, into, state.type, { height, width, depth })

   -- A square tile, unless the matrix is narrower or lower than that.
   local bits = plan.area_bits
   local width_bits =
      math.min(region.bits_for(width), math.max(bits // 2, bits - region.bits_for(height)))
   local height_bits = bits - width_bits
   local across = Call.ceil_div(width, 1 << width_bits)
   local range = { across * Call.ceil_div(height, 1 << height_bits) * plan.group, depth or 1 }
   local from, to = call:input(buffer, result), call:output(result)
   plan.program.transpose(range, from, to, width, height, across, width_bits, height_bits)
   return result
end

return transpose
