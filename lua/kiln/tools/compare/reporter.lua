-- The worker's side of a comparison: after each launch it puts the outputs into files, says so, and
-- waits until they have been read. So the disk never holds more than one launch for each device.
local Worker = require "kiln.tools.worker"
local errors = require "kiln.core.errors"
local files = require "kiln.core.files"
local image_formats = require "kiln.core.image_formats"
local kernels = require "kiln.core.kernel"
local memories = require "kiln.core.memory"
local plain = require "kiln.tools.plain"
local stream = require "kiln.core.stream"

local reporter = {}

local CHUNK_BYTES = 4 << 20

---@class kiln.ComparedOutput
---@field name string  Of the parameter.
---@field path string
---@field type table  For `plain.to_type`.
---@field shape integer[]
---@field is_normalized boolean?

---@class kiln.ComparedLaunch
---@field kernel string
---@field caller kiln.Caller?
---@field outputs kiln.ComparedOutput[]?  Once it has finished.

---Kiln's own kernels differ with the device on purpose.
---@param record kiln.LaunchRecord|kiln.TransferRecord
---@return boolean
local function is_users(record)
   return record.kind == "launch"
      and not files.is_builtin(kernels.state(record.kernel).program.recipe.folder)
end

---@param memory kiln.Memory
---@param path string
local function dump(memory, path)
   local file <close>, reason = io.open(path, "wb")
   local is_buffer = memories.state(memory).class == "buffer"
   local step = is_buffer and CHUNK_BYTES // memory.type.size + 1 or #memory
   for first = 0, #memory - 1, step do
      local bytes = is_buffer and memory:bytes(first, math.min(step, #memory - first))
         or memory:bytes()
      if file and not reason then
         reason = select(2, file:write(bytes))
      end
   end
   reason = reason or file and select(2, file:flush())
   if reason then
      errors.raise(
         "cannot keep the outputs for comparing: %s; set TMPDIR to another folder",
         reason
      )
   end
end

---@param record kiln.LaunchRecord
---@param prefix string
---@return kiln.ComparedOutput[]
local function dump_outputs(record, prefix)
   local outputs = {}
   for i, parameter in ipairs(kernels.state(record.kernel).parameters) do
      local memory = record.arguments[i]
      if memories.is_memory(memory) and not parameter.read_only then
         local state = memories.state(memory)
         local output = { name = parameter.name, path = prefix .. #outputs, shape = state.shape }
         output.type = plain.from_type(state.type)
         output.is_normalized = state.format and image_formats.parse(state.format).normalized
         dump(memory, output.path)
         outputs[#outputs + 1] = output
      end
   end
   return outputs
end

---Reports every launch for the rest of the process.
---@param prefix string  Of the files' paths.
function reporter.start(prefix)
   local go_ahead = io.stdin
   io.input "/dev/null"
   stream.preview(function(record)
      if is_users(record) then
         Worker.send { kernel = kernels.state(record.kernel).name, caller = errors.caller() }
      end
   end)
   stream.observe(function(record)
      if is_users(record) then
         record.kernel.context:finish()
         Worker.send {
            outputs = dump_outputs(record --[[@as kiln.LaunchRecord]], prefix),
         }
         local _ = go_ahead:read "l"
      end
   end)
end

return reporter
