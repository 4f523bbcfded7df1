-- capture.json, which tells --inject which of the application's programs each file stands for. The
-- sketch itself does not need it.
local files = require "kiln.util.files"
local json = require "kiln.util.json"
local native = require "kiln.native"
local paths = require "kiln.util.paths"

local manifest = {}

manifest.NAME = "capture.json"
local VERSION = 1

---@class kiln.CapturedProgram
---@field file string  Beside the manifest.
---@field digest string  For this and the next, see `kiln.AppProgram`.
---@field variant string
---@field kernels string[]  Those that the sketch launches.

---@param programs kiln.CapturedProgram[]
---@return string
function manifest.format(programs)
   local order = { "version", "programs", "file", "kernels", "digest", "variant" }
   return json.format(json.from_lua({ version = VERSION, programs = programs }, order), "") .. "\n"
end

---@param programs any
---@return boolean
local function is_valid(programs)
   for _, program in ipairs(type(programs) == "table" and programs or { false }) do
      if
         type(program) ~= "table"
         or type(program.file) ~= "string"
         or type(program.digest) ~= "string"
         or type(program.kernels) ~= "table"
      then
         return false
      end
   end
   return true
end

---@param folder string
---@return kiln.CapturedProgram[]? # Nil, with no failure, if the folder has no manifest.
---@return string? failure
function manifest.read(folder)
   local path = paths.join(folder, manifest.NAME)
   if not native.file.status(path) then
      return nil
   end
   local content, reason = files.read_source(path)
   if not content then
      return nil, ("cannot read %s: %s"):format(path, reason)
   end
   local root, problem = json.parse(content)
   if problem then
      return nil, ("%s:%d: %s"):format(path, problem.line, problem.message)
   end
   local data = root and root.kind == "object" and json.to_lua(root) or {}
   if math.type(data.version) and data.version > VERSION then
      return nil, ("%s is from a newer Kiln; upgrade, or capture again"):format(path)
   elseif data.version ~= VERSION or not is_valid(data.programs) then
      return nil,
         ("%s is damaged; capture into a new folder, and copy the file from there"):format(path)
   end
   return data.programs
end

return manifest
