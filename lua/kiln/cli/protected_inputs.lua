-- Keeps `kiln run --out` from replacing a file that the sketch reads.
local files = require "kiln.util.files"
local messages = require "kiln.cli.messages"
local native = require "kiln.native"
local numbered = require "kiln.util.numbered"
local paths = require "kiln.util.paths"

---@class kiln.ProtectedInputs
---@field is_read table<string, true>  By real path.
---@field sequences table<string, true>  Those of them that have a `%d`.
local ProtectedInputs = {}
ProtectedInputs.__index = ProtectedInputs

---@param path string  Of a file or a sequence.
---@return string
local function resolve(path)
   return native.file.real_path(path)
      or paths.join(native.file.real_path(paths.folder(path)) or ".", paths.name(path))
end

---Call before the sketch loads.
---@return kiln.ProtectedInputs
function ProtectedInputs.watch()
   local self = setmetatable({ is_read = {}, sequences = {} }, ProtectedInputs)
   files.depend_on:set(function(path)
      path = resolve(path)
      self.is_read[path], self.sequences[path] = true, #numbered.parse(path) == 2 or nil
   end)
   return self
end

---Ends the command if the sketch has read that file.
---@param path string
function ProtectedInputs:check(path)
   local real = native.file.real_path(path)
   local is_read = self.is_read[real]
   for pattern in pairs(real and self.sequences or {}) do
      is_read = is_read or numbered.number(pattern, real --[[@as string]]) ~= nil
   end
   if is_read then
      messages.stop(messages.WRONG_USAGE, "--out: the sketch reads %s; give another name", path)
   end
end

return ProtectedInputs
