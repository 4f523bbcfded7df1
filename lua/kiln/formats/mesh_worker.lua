-- The process in which assimp reads one mesh. A damaged file can crash assimp, or keep it busy.
local Worker = require "kiln.util.worker"
local native = require "kiln.native"

---@return integer status
return function()
   Worker.send(native.mesh.convert(assert(Worker.receive())))
   return 0
end
