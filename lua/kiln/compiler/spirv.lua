-- Reads the kernels' parameters from a SPIR-V module, since drivers need not report them.
local capabilities = require "kiln.cl.capabilities"
local files = require "kiln.util.files"
local native = require "kiln.native"
local paths = require "kiln.util.paths"
local units = require "kiln.compiler.unit"

local spirv = {}

local MAGIC = string.pack("<I4", 0x07230203)
local MAX_BYTES = 64 << 20
local HEADER_BYTES = 20

local OP = {
   NAME = 5,
   STRING = 7,
   MEMORY_MODEL = 14,
   ENTRY_POINT = 15,
   CAPABILITY = 17,
   TYPE_INT = 21,
   TYPE_FLOAT = 22,
   TYPE_VECTOR = 23,
   TYPE_IMAGE = 25,
   TYPE_SAMPLER = 26,
   TYPE_POINTER = 32,
   FUNCTION = 54,
   FUNCTION_PARAMETER = 55,
   FUNCTION_END = 56,
   LOAD = 61,
   DECORATE = 71,
   FLOAT_CONVERT = 115,
}
local KERNEL_MODEL, PARAMETER_ATTRIBUTE, NO_WRITE = 6, 38, 6
local ADDRESS_BITS = { 32, 64 }
local FEATURES = {
   [9] = capabilities.FP16,
   [10] = capabilities.FP64,
   [12] = capabilities.ATOMICS_64,
   [19] = capabilities.DEVICE_ENQUEUE,
}
local INTEGERS = { [8] = "char", [16] = "short", [32] = "int", [64] = "long" }
local FLOATS = { [16] = "half", [32] = "float", [64] = "double" }
local SPACES = { [0] = "constant", [4] = "local", [5] = "global" }
local IMAGES = { [0] = "1d", [1] = "2d", [2] = "3d", [5] = "1d_buffer" }
local ACCESSES = { [0] = "read_only", [1] = "write_only", [2] = "read_write" }

---@class kiln.SpirvModule
---@field names table<integer, string>
---@field types table<integer, { name: string?, space: string?, access: string? }>
---@field functions table<integer, { id: integer, type: integer }[]>  Their parameters.
---@field kernels table<string, integer>
---@field is_const table<integer, true>
---@field spellings table<string, string>  By kernel, the source's types, if the compiler kept them.
---@field features table<kiln.Capability, true>  The optional ones that it declares.
---@field address_bits integer?
---@field has_shader boolean?

---@param module kiln.SpirvModule
---@param opcode integer
---@param words integer[]  The operands.
local function read_type(module, opcode, words)
   local inner = module.types[words[opcode == OP.TYPE_POINTER and 3 or 2]] or {}
   local type = {}
   if opcode == OP.TYPE_INT or opcode == OP.TYPE_FLOAT then
      type.name = (opcode == OP.TYPE_INT and INTEGERS or FLOATS)[words[2]]
   elseif opcode == OP.TYPE_VECTOR then
      type.name = inner.name and inner.name .. words[3]
   elseif opcode == OP.TYPE_IMAGE then
      type.name = IMAGES[words[3]]
         and ("image%s%s_t"):format(IMAGES[words[3]], words[5] == 1 and "_array" or "")
      type.access = ACCESSES[words[9] or 0]
   elseif opcode == OP.TYPE_SAMPLER then
      type.name = "sampler_t"
   elseif SPACES[words[2]] then -- A struct's fields have no names, so any buffer will do for it.
      type.name, type.space = (not inner.space and inner.name or "void") .. "*", SPACES[words[2]]
   end
   module.types[words[1]] = type
end

---Raises if the module is damaged.
---@param bytes string
---@return kiln.SpirvModule
local function parse(bytes)
   local module =
      { names = {}, types = {}, functions = {}, kernels = {}, is_const = {}, spellings = {} }
   module.features = {}
   local at, parameters = HEADER_BYTES + 1, nil
   while at <= #bytes do
      local opcode, count = string.unpack("<I2I2", bytes, at)
      assert(count > 0 and at + 4 * count - 1 <= #bytes)
      local words = { string.unpack("<" .. ("I4"):rep(math.min(count - 1, 9)), bytes, at + 4) }
      words[#words] = nil
      if opcode == OP.NAME then
         module.names[words[1]] = string.unpack("z", bytes, at + 8)
      elseif opcode == OP.STRING then
         local kernel, list =
            string.unpack("z", bytes, at + 8):match "^kernel_arg_type%.([^.]*)%.(.*)"
         module.spellings[kernel or ""] = list
      elseif opcode == OP.CAPABILITY and FEATURES[words[1]] then
         module.features[FEATURES[words[1]]] = true
      elseif opcode == OP.LOAD or opcode == OP.FLOAT_CONVERT then -- LLVM leaves Float16 undeclared.
         if ((module.types[words[1]] or {}).name or ""):find "^half%d*$" then
            module.features[capabilities.FP16] = true
         end
      elseif opcode == OP.MEMORY_MODEL then
         module.address_bits = ADDRESS_BITS[words[1]]
      elseif opcode == OP.ENTRY_POINT and words[1] == KERNEL_MODEL then
         module.kernels[string.unpack("z", bytes, at + 12)] = words[2]
      elseif opcode == OP.ENTRY_POINT then
         module.has_shader = true
      elseif opcode >= OP.TYPE_INT and opcode <= OP.TYPE_POINTER then
         read_type(module, opcode, words)
      elseif opcode == OP.DECORATE and words[2] == PARAMETER_ATTRIBUTE and words[3] == NO_WRITE then
         module.is_const[words[1]] = true
      elseif opcode == OP.FUNCTION then
         parameters = {}
         module.functions[words[2]] = parameters
      elseif opcode == OP.FUNCTION_PARAMETER then
         table.insert(assert(parameters), { type = words[1], id = words[2] })
      elseif opcode == OP.FUNCTION_END then
         parameters = nil
      end
      at = at + 4 * count
   end
   assert(not parameters and at == #bytes + 1)
   return module
end

---@param module kiln.SpirvModule
---@param kernel string
---@return kiln.ArgumentInfo[]
local function describe_kernel(module, kernel)
   local parameters, list = module.functions[module.kernels[kernel]], {}
   local named = parameters
   for id, inner in pairs(module.functions) do -- An entry point may only call one that has the names.
      named = module.names[id] == kernel and #inner == #parameters and inner or named
   end
   local next_spelling = (module.spellings[kernel] or ""):gmatch "[^,]+"
   for i, parameter in ipairs(parameters) do
      local type, spelling = module.types[parameter.type] or {}, next_spelling()
      list[i] = {
         name = (module.names[named[i].id] or ""):match "^[%a_][%w_]*$" or ("arg" .. i),
         -- SPIR-V's integers have no sign.
         type_name = type.name and (spelling == "u" .. type.name and spelling or type.name)
            or "struct",
         space = type.space or "private",
         access = type.access or "none",
         is_const = module.is_const[named[i].id] or false,
         is_pipe = false,
      }
   end
   return list
end

---@param bytes string
---@return kiln.ProgramArguments?
---@return string? reason
function spirv.arguments(bytes)
   local all = {}
   local is_whole, has_shader = pcall(function()
      local module = parse(bytes)
      for kernel in pairs(module.kernels) do
         all[kernel] = describe_kernel(module, kernel)
      end
      return module.has_shader
   end)
   if not is_whole or not (has_shader or next(all)) then
      return nil, "it is SPIR-V, but is truncated, damaged or without a kernel"
   elseif has_shader then
      return nil, "it is SPIR-V for Vulkan or OpenGL; OpenCL needs the target spirv64"
   end
   return all
end

---Drivers crash on such a module, or blame something else.
---@param bytes string  A module that `spirv.read` has accepted.
---@param device kiln.Device
---@return string? # Why the device cannot run it.
function spirv.check_device(bytes, device)
   if not capabilities.SPIRV.is_supported(device) then
      return capabilities.describe_missing(device, capabilities.SPIRV)
   end
   local module = parse(bytes)
   if module.address_bits and module.address_bits ~= device.address_bits then
      return ("it has %d-bit addresses, and %s has %d-bit ones; compile it for the target spir%s"):format(
         module.address_bits,
         device.name,
         device.address_bits,
         device.address_bits == 64 and "64" or ""
      )
   end
   for feature in pairs(module.features) do
      if not feature.is_supported(device) then
         return capabilities.describe_missing(device, feature)
      end
   end
end

---@param bytes string
---@return boolean
function spirv.enqueues_kernels(bytes)
   return parse(bytes).features[capabilities.DEVICE_ENQUEUE] or false
end

---@param path string
---@return boolean
function spirv.is_module(path)
   local file <close> = (native.file.status(path) or {}).kind == "file" and io.open(path, "rb")
   return file and file:read(#MAGIC) == MAGIC or false
end

---A placeholder source whose one line holds the module's hash, so that it changes with the module.
---@param bytes string
---@param path string
---@return kiln.Source? source
---@return string? reason
function spirv.from_bytes(bytes, path)
   local _, reason = spirv.arguments(bytes)
   if reason then
      return nil, ("cannot read %s: %s"):format(path, reason)
   end
   local line = "#define KILN_SPIRV_" .. files.digest(bytes)
   local main = { path = path, folder = paths.folder(path), unit = units.parse(line) }
   main.identity = native.file.real_path(path) or path
   local source = { main = main, spirv = bytes, text = line .. "\n", problems = {} }
   source.lines, source.inclusions, source.numbers = { line }, { main }, { 1 }
   return source
end

---@param path string
---@return kiln.Source? source
---@return string? reason
function spirv.read(path)
   local bytes, reason = files.read(path, MAX_BYTES)
   if not bytes then
      return nil, ("cannot read %s: %s"):format(path, reason)
   end
   return spirv.from_bytes(bytes, path)
end

return spirv
