-- Reads a chosen launch from the layer, and gives its arguments their meaning by the kernel's
-- signature. Each function raises why the launch cannot be captured.
local Conversation = require "kiln.features.capture.conversation"
local Program = require "kiln.features.capture.program"
local image_formats = require "kiln.cl.image_formats"
local images = require "kiln.cl.image"
local native = require "kiln.native"

local arguments = {}

---`ArgumentKind` in src/layer/kernels.h.
local UNSET, BYTES, SVM = 0, 1, 3
local BUFFER, FILTER_LINEAR = 0x10F0, 0x1141

---A buffer, a sub-buffer or an image of the application.
---@class kiln.AppMemory
---@field parameter kiln.ParameterState
---@field handle integer
---@field root integer  The buffer that has its bytes, or itself,
---@field offset integer  and where they start there.
---@field size integer
---@field host_pointer integer  0 without CL_MEM_USE_HOST_PTR.
---@field image kiln.MemoryLayout?

---@class kiln.AppLaunch
---@field kernel string
---@field program kiln.AppProgram
---@field number integer
---@field process integer
---@field device kiln.Device
---@field device_name string  Of the application's.
---@field range table
---@field parameters kiln.ParameterState[]
---@field arguments any[]  As `SavedSketch:add_launch` takes them, but none for memory.
---@field memories table<integer, kiln.AppMemory>  By the argument's position.

---@param conversation kiln.Conversation
---@param ... string|integer
---@return integer[]
local function ask(conversation, ...)
   local results, failure = conversation:order(...)
   return results or error("cannot be read: " .. (failure or "the application has ended"), 0)
end

---@param conversation kiln.Conversation
---@param handle integer
---@return kiln.AppMemory
function arguments.describe_memory(conversation, handle)
   local facts = ask(conversation, "describe_memory", handle)
   local memory = { handle = handle, size = facts[2], root = facts[3], offset = facts[4] }
   memory.host_pointer = facts[5]
   if facts[1] ~= BUFFER then
      local name, shape = image_formats.name(facts[6], facts[7]), {}
      local format = name and image_formats.parse(name)
         or error(("is an image of a vendor's own format, 0x%X"):format(facts[6]), 0)
      for axis = 1, 3 do
         shape[axis] = facts[7 + axis] > 0 and facts[7 + axis] or nil
      end
      memory.image =
         { type = image_formats.pixel_type(format), shape = shape, format = name, kind = facts[1] }
   end
   return memory
end

---@param conversation kiln.Conversation
---@param handle integer
---@return kiln.SamplerOptions
local function describe_sampler(conversation, handle)
   local normalized, addressing, filter =
      table.unpack(ask(conversation, "describe_sampler", handle))
   local options =
      { normalized = normalized ~= 0, filter = filter == FILTER_LINEAR and "linear" or "nearest" }
   for name, edge in pairs(images.EDGES) do
      options.edge = edge.code == addressing and name or options.edge
   end
   if (options.edge == "wrap" or options.edge == "mirror") and not options.normalized then
      error("is a sampler that repeats without normalized coordinates, which is undefined", 0)
   end
   return options
end

---@param launch kiln.AppLaunch
---@param index integer
---@param given { kind: integer, size: integer, bytes: string }
---@param conversation kiln.Conversation
local function read_argument(launch, index, given, conversation)
   local parameter = launch.parameters[index]
   local kind, type = parameter.kind, parameter.type
   local handle = given.kind == BYTES and #given.bytes == 8 and string.unpack("i8", given.bytes)
      or 0
   if kind == "unsupported" then
      error(
         parameter.unsupported_reason and "cannot be passed: " .. parameter.unsupported_reason
            or ("is a %s, which a script cannot pass"):format(parameter.declared),
         0
      )
   elseif given.kind == UNSET then
      error("was not set, or was set by an extension such as Intel's unified shared memory", 0)
   elseif given.kind == SVM then
      error("is shared virtual memory (SVM)", 0)
   elseif kind == "value" then
      ---@cast type -nil
      local bytes = (given.bytes .. ("\0"):rep(type.size)):sub(1, type.size) -- It may lack its padding.
      launch.arguments[index] = native.type.unpack(type, bytes)[1]
   elseif kind == "local" then
      launch.arguments[index] = math.max(1, -(-given.size // (type and type.size or 1)))
   elseif kind == "sampler" then
      launch.arguments[index] = describe_sampler(conversation, handle)
   elseif handle ~= 0 then
      launch.memories[index] = arguments.describe_memory(conversation, handle)
      launch.memories[index].parameter = parameter
   end
end

---@param a kiln.AppMemory
---@param b kiln.AppMemory
---@return boolean # Whether they share bytes in a way that a script's memory cannot.
local function is_hidden_alias(a, b)
   if a.root == b.root then
      local overlaps = a.offset < b.offset + b.size and b.offset < a.offset + a.size
      return a.handle ~= b.handle and (a.image or b.image) ~= nil and overlaps
   end
   return a.host_pointer ~= 0
      and a.host_pointer < b.host_pointer + b.size
      and b.host_pointer < a.host_pointer + a.size
end

---@param launch kiln.AppLaunch
local function check_aliases(launch)
   for i, a in pairs(launch.memories) do
      for j, b in pairs(launch.memories) do
         if
            i < j
            and not (a.parameter.read_only and b.parameter.read_only)
            and is_hidden_alias(a, b)
         then
            local reason = "'%s' and '%s' are different memory objects over the same bytes"
            error(reason:format(a.parameter.name, b.parameter.name), 0)
         end
      end
   end
end

---@param application kiln.Application
---@param kernel kiln.AppKernel
---@param conversation kiln.Conversation  At the field after the launch's number.
---@return kiln.AppLaunch
function arguments.read_launch(application, kernel, conversation)
   local launch = { kernel = kernel.name, program = kernel.program, arguments = {}, memories = {} }
   launch.process = conversation:number()
   local platform_name, device_name = conversation:text(), conversation:text()
   launch.range = Conversation.numbers(conversation:text()) --[[@as table]]
   local group, offset =
      Conversation.numbers(conversation:text()), Conversation.numbers(conversation:text())
   launch.range.group, launch.range.offset = group[1] and group, offset
   if conversation:number() ~= 0 then
      error("the application has given it shared virtual memory (SVM) by clSetKernelExecInfo", 0)
   elseif #launch.range == 0 then
      error("it has no global size of one to three dimensions", 0)
   end
   local given = {}
   while conversation:has_more() do
      given[#given + 1] =
         { kind = conversation:number(), size = conversation:number(), bytes = conversation:text() }
   end
   kernel.program:name_after(kernel.name)
   launch.device, launch.device_name =
      application:find_device(platform_name, device_name), device_name
   launch.parameters = Program.parameters_of(kernel.program:build(launch.device), kernel.name)
   if not launch.parameters or #launch.parameters ~= #given then
      error("it has other parameters when Kiln builds its program", 0)
   end
   for index, parameter in ipairs(launch.parameters) do
      local is_read, problem = pcall(read_argument, launch, index, given[index], conversation)
      if not is_read then
         error(("argument '%s' %s"):format(parameter.name, problem), 0)
      end
   end
   check_aliases(launch)
   return launch
end

return arguments
