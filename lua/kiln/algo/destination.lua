-- The option `into`, which names the memory for an algorithm's result.
local text = require "kiln.util.text"
local transfer = require "kiln.cl.transfer"
local types = require "kiln.cl.types"

local destination = {}

---Checks the context and the element type.
---@param call kiln.AlgoCall
---@param into kiln.Buffer|kiln.Image
---@param type kiln.Type
function destination.check(call, into, type)
   transfer.check_unmapped(call.who, into)
   if into.context ~= call.context then
      call:raise "option 'into' belongs to another context than the input"
   elseif types.state(into.type).layout ~= types.state(type).layout then
      call:raise(
         "option 'into' must hold %s, but holds %s",
         types.label(type),
         types.label(into.type)
      )
   end
end

---Returns `into`, which must have the shape or be flat and as long. Without it, a new buffer.
---@param call kiln.AlgoCall
---@param into kiln.Buffer|kiln.Image|nil
---@param type kiln.Type
---@param shape integer[]
---@return kiln.Buffer
function destination.shaped(call, into, type, shape)
   if not into then
      return call:result(type, shape)
   end
   destination.check(call, into, type)
   local own = into.shape
   if
      #into ~= shape[1] * (shape[2] or 1) * (shape[3] or 1)
      or own[2] and (own[1] ~= shape[1] or own[2] ~= shape[2] or own[3] ~= shape[3])
   then
      local wanted, found = text.shape(shape), text.shape(own)
      call:raise("option 'into' must have the shape %s, but has %s", wanted, found)
   end
   return into --[[@as kiln.Buffer]]
end

---For a grid or a tree: returns `into`, which must be large enough. Without it, a zeroed buffer.
---@param call kiln.AlgoCall
---@param into kiln.Buffer?
---@param type kiln.Type
---@param count integer
---@return kiln.Buffer
function destination.structure(call, into, type, count)
   if not into then
      return call.context:buffer(type, count)
   end
   destination.check(call, into, type)
   if #into < count then
      call:raise "option 'into' was built for fewer elements; leave it out to get a larger one"
   end
   return into
end

return destination
