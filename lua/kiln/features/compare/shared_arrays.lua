-- The files through which a worker hands its outputs to the parent. Both map them, and keep them for
-- later launches, as new pages cost far more than a copy.
local native = require "kiln.native"

---@class kiln.SharedArrays
---@field [string] { array: kiln.HostArray, size: integer }  By path.
local SharedArrays = {}
SharedArrays.__index = SharedArrays

---@return kiln.SharedArrays
function SharedArrays.new()
   return setmetatable({}, SharedArrays)
end

---@param path string
---@param size integer  The least that it must hold.
---@return kiln.HostArray
function SharedArrays:get(path, size)
   local known = self[path]
   if not known or known.size < size then
      local array, reason = native.host.share(path, math.max(size, 1))
      if not array then
         error(("cannot write %s: %s; set TMPDIR to another folder"):format(path, reason), 0)
      elseif known then
         native.object.release(known.array)
      end
      self[path] = { array = array, size = size }
   end
   return self[path].array
end

return SharedArrays
