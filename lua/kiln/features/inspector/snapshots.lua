-- Device-side copies of a frame's wires, whose allocations pass from frame to frame.
local memories = require "kiln.cl.memory"
local object = require "kiln.cl.object"
local text = require "kiln.util.text"

---@class kiln.Snapshots
---@field copies table<string, kiln.Memory>  By the wire's key.
---@field spare table<string, kiln.Memory[]>  By layout.
local Snapshots = {}
Snapshots.__index = Snapshots

---@param memory kiln.Memory
---@return string
local function layout(memory)
   local state = memories.state(memory)
   local shape = text.shape(state.shape)
   return ("%p %p %s %s %s"):format(state.context, state.type, state.format, state.kind, shape)
end

---@param retired kiln.Snapshots?  Its allocations are reused.
---@return kiln.Snapshots
function Snapshots.new(retired)
   local spare = {}
   if retired then
      for _, copy in pairs(retired.copies) do
         local key = layout(copy)
         spare[key] = spare[key] or {}
         table.insert(spare[key], copy)
      end
      retired.copies = {}
      retired:release()
   end
   return setmetatable({ copies = {}, spare = spare }, Snapshots)
end

---Copies `memory` as it is after the commands so far, whichever queues they are on: the default
---queue follows the others, and they follow it. Raises if there is no room.
---@param key string
---@param memory kiln.Memory
function Snapshots:take(key, memory)
   local copy = table.remove(self.spare[layout(memory)] or {})
   if copy and object.is_live(copy) then
      copy:copy_from(memory)
   else
      copy = memory:clone()
   end
   self.copies[key] = copy
end

---Frees the allocations that this frame had no use for.
function Snapshots:trim()
   for _, copies in pairs(self.spare) do
      for _, copy in ipairs(copies) do
         object.release(copy)
      end
   end
   self.spare = {}
end

function Snapshots:release()
   self:trim()
   for _, copy in pairs(self.copies) do
      object.release(copy)
   end
   self.copies = {}
end

return Snapshots
