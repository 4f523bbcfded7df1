-- A kernel's parameters, from the driver's argument info.
local arguments = require "kiln.compiler.arguments"
local image_formats = require "kiln.cl.image_formats"
local padding = require "kiln.compiler.padding"
local scan = require "kiln.compiler.scan"
local text = require "kiln.util.text"
local types = require "kiln.cl.types"

local signatures = {}

---@class kiln.ParameterState
---@field name string
---@field kind "value"|"global"|"constant"|"local"|"image"|"sampler"|"unsupported"
---@field declared string  As the source has it: "global const float*".
---@field type_name string?  Of the value or what is pointed to; nil for void.
---@field type kiln.Type?
---@field alias string?  The typedef that an image or sampler is declared with.
---@field unsupported_reason string?  Why it cannot be passed with this driver.
---@field read_only boolean?
---@field size_index integer?  In a checked kernel, the index of the hidden parameter for its size.
---@field access string?  This and what follows, of an image.
---@field image_kind integer?
---@field pixel_classes integer?

---@param info kiln.ArgumentInfo
---@param find_opaque fun(name: string): string?
---@return kiln.ParameterState
local function read_parameter(info, find_opaque)
   local spelling = scan.original_name(info.type_name):gsub("^__%a+_%a+ (image)", "%1")
   local alias
   if
      spelling:find "^[%w_]+$"
      and not (types.builtin(spelling) or image_formats.KINDS[spelling] or spelling == "sampler_t")
   then
      local opaque = find_opaque(spelling)
      alias, spelling = opaque and spelling, opaque or spelling
   end
   local space, access = info.space, info.access
   local parameter = {
      name = scan.original_name(info.name),
      kind = "unsupported",
      declared = spelling,
      alias = alias,
   }

   if image_formats.KINDS[spelling] then
      parameter.kind, parameter.image_kind = "image", image_formats.KINDS[spelling].code
      parameter.access = access == "none" and "read_only" or access
      parameter.read_only, parameter.declared =
         parameter.access == "read_only", parameter.access .. " " .. spelling
   elseif spelling == "sampler_t" then
      parameter.kind = "sampler"
   elseif info.is_pipe or spelling == "queue_t" or spelling:find "^image.*_t$" then
      parameter.declared = (info.is_pipe and "pipe " or "") .. spelling
   elseif space == "private" then
      parameter.kind, parameter.type_name = "value", spelling
   else
      local pointee = text.trim((spelling:gsub("%s*%*$", ""):gsub("^__%a+ ", "")))
      local is_const = info.is_const and space ~= "constant"
      parameter.declared = ("%s %s%s*"):format(space, is_const and "const " or "", pointee)
      parameter.kind, parameter.read_only = space, info.is_const or space == "constant"
      -- Rows of an array, as in `float (*m)[4]`, are just its elements to the host.
      pointee = pointee:find "%*$" and "ulong"
         or text.trim((pointee:gsub("%s*[%[(][%d%[%]()* ]*$", "")))
      parameter.type_name = pointee ~= "void" and pointee or nil
   end
   parameter.type = parameter.type_name and types.builtin(parameter.type_name)
   return parameter
end

---PixelClass in src/opencl/memory.h.
local PIXEL_CLASSES = { f = 1, h = 1, i = 2, ui = 4 }

---@param bodies string[]
---@param parameter_name string
---@return integer # How the kernel's own body reads and writes that image; 0 if it does not.
local function find_pixel_classes(bodies, parameter_name)
   local classes, use = 0, "_image(%a+)%s*%(%s*" .. parameter_name:gsub("%p", "%%%0") .. "%s*,"
   for _, body in ipairs(bodies) do
      for ending in body:gmatch(use) do
         classes = classes | (PIXEL_CLASSES[ending] or 0)
      end
   end
   return classes
end

---@param kernel kiln.Kernel
---@return string # As the source has it.
function signatures.name(kernel)
   return scan.original_name(arguments.query_kernel(kernel, "function_name"))
end

---Kiln's own last parameters: see src/frontend/functions.c and padding.lua.
local HIDDEN = { kiln_log = true, kiln_launch = true, [padding.NAME] = true }

---@param kernel kiln.Kernel
---@param all kiln.ProgramArguments
---@param functions table<string, kiln.Definitions>
---@param find_opaque fun(name: string): string?  The image or sampler type behind a typedef.
---@return kiln.BuiltKernel # Typedefs and structs still missing their `type`.
function signatures.read(kernel, all, functions, find_opaque)
   local known_as = arguments.query_kernel(kernel, "function_name")
   local built = { name = scan.original_name(known_as), parameters = {}, handle = kernel }
   built.arguments = { [known_as] = all[known_as] }
   for index, info in ipairs(all[known_as]) do
      local parameter = read_parameter(info, find_opaque)
      if parameter.kind == "image" then
         parameter.pixel_classes = find_pixel_classes(functions[built.name] or {}, parameter.name)
      end
      local sized = built.parameters[tonumber(parameter.name:match "^kiln_size_(%d+)$")]
      if sized then
         sized.size_index = index - 1
      elseif parameter.name == "kiln_numbers" and index == #all[known_as] - 2 then
         built.has_numbers = true
      elseif not (HIDDEN[parameter.name] and index >= #all[known_as] - 1) then
         built.parameters[index] = parameter
      end
   end
   return built
end

---@param code string
---@return integer # The number of get_*_id calls that may be for a dimension other than 0.
local function count_other_axes(code)
   local all = select(2, code:gsub("%f[%w_]get_[%w_]+_id%f[^%w_]", ""))
   return all - select(2, code:gsub("%f[%w_]get_[%w_]+_id%s*%(%s*0%s*%)", ""))
end

---Marks the kernels that certainly use only dimension 0: neither their bodies nor any code outside
---the kernels has another dimension, and they call no kernel.
---@param kernels kiln.BuiltKernel[]
---@param masked string
---@param functions table<string, kiln.Definitions>
function signatures.mark_one_dimensional(kernels, masked, functions)
   local outside, bodies = count_other_axes(masked), {}
   for _, kernel in ipairs(kernels) do
      bodies[kernel.name] = table.concat(functions[kernel.name] or {})
      outside = outside - count_other_axes(bodies[kernel.name])
   end
   for _, kernel in ipairs(kernels) do
      local body = bodies[kernel.name]
      local is_sure = outside == 0 and body:find "get_[%w_]+_id" and count_other_axes(body) == 0
      for word in body:gmatch "([%a_][%w_]*)%s*%(" do
         is_sure = is_sure and not bodies[word]
      end
      kernel.is_one_dimensional = is_sure or false
   end
end

---@param name string
---@param parameters kiln.ParameterState[]
---@return string # "saxpy(float a, global const float* x)"
function signatures.format(name, parameters)
   local parts = {}
   for i, parameter in ipairs(parameters) do
      parts[i] = parameter.declared .. " " .. parameter.name
   end
   return ("%s(%s)"):format(name, table.concat(parts, ", "))
end

return signatures
