-- The worker's side of a comparison. After each launch or call of `kiln.algo` it writes the outputs
-- to files, notifies the parent, and waits until they have been read. So the disk holds only one
-- launch for each device.
local SharedArrays = require "kiln.features.compare.shared_arrays"
local Worker = require "kiln.util.worker"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local image_formats = require "kiln.cl.image_formats"
local kernels = require "kiln.cl.kernel"
local memories = require "kiln.cl.memory"
local memory_files = require "kiln.capture.memory_file"
local native = require "kiln.native"
local plain = require "kiln.capture.plain_data"
local region = require "kiln.cl.region"
local stream = require "kiln.cl.stream"
local header_structs = require "kiln.cl.header_structs"
local transfer = require "kiln.cl.transfer"
local types = require "kiln.cl.types"

local compare_worker = {}

local WHO = "kiln compare"

local shared = SharedArrays.new()

---@class kiln.ComparedOutput: kiln.MemoryFile
---@field name string  Of the parameter.
---@field is_normalized boolean?
---@field least_error number?  The rounding error to allow where terms cancel.

---@class kiln.ComparedLaunch
---@field kernel string
---@field caller kiln.Caller?
---@field outputs kiln.ComparedOutput[]?  Once it has finished.

---Kiln's own kernels differ with the device on purpose.
---@param record kiln.LaunchRecord|kiln.TransferRecord
---@return boolean
local function is_users(record)
   return record.kind == "launch"
      and region.volume(record.range.size) > 0
      and not files.is_builtin(kernels.state(record.kernel).program.build_request.folder)
end

---@param name string
---@param path string
---@param memory kiln.Memory
---@return kiln.ComparedOutput
local function dump_memory(name, path, memory)
   local place, array = region.run(WHO, memory), shared:get(path, #memory * memory.type.size)
   transfer.submit(WHO, { kind = "read", place = place, size = place.size, host = array }, {})
   local output = memory_files.describe(memory, path) --[[@as kiln.ComparedOutput]]
   output.name = name
   output.is_normalized = output.format and image_formats.parse(output.format).normalized
   return output
end

---@param name string
---@param path string
---@param value number|table  An index, a sum, or an element of `input`.
---@param input kiln.Type
---@return kiln.ComparedOutput
local function dump_value(name, path, value, input)
   local lanes = type(value) == "table" and value or { value }
   local element, values = input, { value }
   if input.scalar then
      local scalar = math.type(lanes[1]) == "integer" and "long" or assert(input.scalar)
      element, values = types.vector(scalar, 1), lanes
   end
   local bytes = assert(native.type.pack(element, values, #values))
   native.host.set_bytes(shared:get(path, #bytes), 0, bytes)
   return { name = name, path = path, shape = { #values }, type = plain.from_type(element) }
end

---@param ... kiln.Buffer  The factors of each term.
---@return number
local function rounding_of_sum(...)
   local bound = #(...) * ((...).type.scalar == "double" and 1e-15 or 1e-7)
   for _, buffer in ipairs { ... } do
      local largest = 0
      for _, column in ipairs(native.difference.magnitudes(buffer.type, buffer:bytes())) do
         largest = math.max(largest, column.typical)
      end
      bound = bound * largest
   end
   return bound
end

---Each value of a Fourier transform is computed from all the others.
---@param result kiln.Buffer
---@return number
local function rounding_of_transform(result)
   local bound = 0
   for _, column in ipairs(native.difference.magnitudes(result.type, result:bytes())) do
      bound = math.max(bound, column.noise)
   end
   return bound
end

---Reports every launch for the rest of the process.
---@param prefix string  Of the files' paths.
function compare_worker.start(prefix)
   io.input "/dev/null"
   local function send(outputs)
      Worker.send { outputs = outputs }
      Worker.receive()
   end

   stream.preview(function(record)
      if is_users(record) then
         Worker.send { kernel = kernels.state(record.kernel).name, caller = errors.caller() }
      end
   end)
   stream.observe(function(record)
      if is_users(record) then
         record.kernel.context:finish()
         local outputs = {}
         for i, parameter in ipairs(kernels.state(record.kernel).parameters) do
            local memory = record.arguments[i]
            if memories.is_memory(memory) and not parameter.read_only then
               outputs[#outputs + 1] = dump_memory(parameter.name, prefix .. #outputs, memory)
            end
         end
         send(outputs)
      end
   end)
   stream.observe_algorithms(function(name, arguments, results)
      Worker.send { kernel = name, caller = errors.caller() }
      local outputs = {}
      for i, result in ipairs(results) do
         local label, path = i == 1 and "result" or "result" .. i, prefix .. #outputs
         if not memories.is_memory(result) then
            outputs[#outputs + 1] = dump_value(label, path, result, arguments[1].type)
            local is_sum = name == "algo.sum" or name == "algo.dot"
            outputs[#outputs].least_error = is_sum and rounding_of_sum(table.unpack(arguments))
               or nil
         elseif not header_structs.maker(result.type) then -- Those are laid out to suit the device.
            outputs[#outputs + 1] = dump_memory(label, path, result)
            outputs[#outputs].least_error = name:find "fft$" and rounding_of_transform(result)
               or nil
         end
      end
      send(outputs)
   end)
end

return compare_worker
