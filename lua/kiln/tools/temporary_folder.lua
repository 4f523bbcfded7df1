-- A private folder of files that is removed when it is closed or collected.
local native = require "kiln.native"

---@class kiln.TemporaryFolder
---@field path string
local TemporaryFolder = {}
TemporaryFolder.__index = TemporaryFolder

---Raises if the system has no room for one.
---@return kiln.TemporaryFolder
function TemporaryFolder.new()
   local parent = os.getenv "TMPDIR" or ""
   parent = parent == "" and "/tmp" or parent
   local path, reason = native.file.make_private_folder(parent .. "/kiln-XXXXXX")
   if not path then
      error(("cannot make a folder in %s: %s; set TMPDIR to another"):format(parent, reason), 0)
   end
   return setmetatable({ path = path }, TemporaryFolder)
end

function TemporaryFolder:close()
   for _, name in ipairs(native.file.list(self.path) or {}) do
      os.remove(self.path .. "/" .. name)
   end
   os.remove(self.path)
end
TemporaryFolder.__close, TemporaryFolder.__gc = TemporaryFolder.close, TemporaryFolder.close

return TemporaryFolder
