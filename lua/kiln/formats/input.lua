-- A file that is being loaded.
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local native = require "kiln.native"
local text = require "kiln.util.text"

local inputs = {}

---@class kiln.Input
---@field who string  The call and the path, to start a message with.
---@field context kiln.Context
---@field path string
---@field kind string?
---@field reader kiln.native.file|kiln.native.zip  Has `read` and `read_into` for the file.
---@field file any
---@field size integer

local Input = {}

function Input:__close()
   native.object.release(self.file)
end

---Close it with `<close>`.
---@param who string
---@param context kiln.Context
---@param path string
---@return kiln.Input
function inputs.open(who, context, path)
   local file, size = native.file.open(path)
   if not file then
      errors.raise("%s: %s%s", who, size, files.suggest(path))
   end
   local input =
      { who = who, context = context, path = path, reader = native.file, file = file, size = size }
   return setmetatable(input, Input)
end

---For a file that is read whole.
---@param input kiln.Input
---@param what string
function inputs.check_size(input, what)
   if input.size == 0 then
      errors.raise("%s: the file is empty; copy or export it again", input.who)
   elseif input.size > 1 << 30 then
      local size = text.bytes(input.size)
      errors.raise("%s: it has %s, over the limit of 1 GiB for %s", input.who, size, what)
   end
end

return inputs
