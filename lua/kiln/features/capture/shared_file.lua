-- A file that the layer maps, so that Kiln and all of the application's processes see the same bytes.
local native = require "kiln.native"

---@class kiln.SharedFile
---@field name string  For the layer.
---@field path string
---@field size integer
local SharedFile = {}
SharedFile.__index = SharedFile

local count = 0

---It starts as zeros, which are really written: a mapped hole in a full disk is a crash.
---@param folder kiln.TemporaryFolder
---@param size integer
---@return kiln.SharedFile
function SharedFile.new(folder, size)
   count = count + 1
   local name = "shared-" .. count
   return setmetatable(
      { name = name, path = folder:write(name, ("\0"):rep(size)), size = size },
      SharedFile
   )
end

---@param size integer?  By default all.
---@return string
function SharedFile:read(size)
   local file <close> = assert(native.file.open(self.path))
   return assert(native.file.read(file, 0, size or self.size))
end

---@param number integer  Goes at its start.
function SharedFile:write(number)
   local file <close> = assert(io.open(self.path, "r+b"))
   assert(file:write(string.pack("i8", number)))
end

return SharedFile
