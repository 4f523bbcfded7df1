-- What the graph takes from a kernel's source: where it is, and which memory it only writes.
local frontend = require "kiln.compiler.frontend"
local kernels = require "kiln.cl.kernel"
local scan = require "kiln.compiler.scan"
local text = require "kiln.util.text"

local kernel_source = {}

---@param kernel kiln.Kernel
---@return kiln.FilePlace? # Nil if its program has been closed.
function kernel_source.locate(kernel)
   local program = kernels.state(kernel).program
   local build = program and program.build
   local built = build and kernels.built(kernel)
   if build and built then
      local line = math.min(text.line_at(build.source.text, built.position), #build.source.lines)
      local place = frontend.locate(build.source, { line = line, column = 1 })
      return { file = place.path, line = place.line }
   end
end

---@param state kiln.KernelState
---@return string? # Preprocessed. Nil unless the front end has parsed the program already.
local function body_of(state)
   local parsed = state.program and state.program.build and state.program.build.parsed or {}
   for _, outlined in ipairs(parsed.functions or {}) do
      if outlined.name == state.name then
         return scan.mask(parsed.preprocessed:sub(outlined.first, outlined.last)):match "%b{}"
      end
   end
end

---@type table<kiln.ParameterState, boolean>
local known = setmetatable({}, { __mode = "k" })

---Whether a parameter is a `write_only` image, or a pointer that appears only as `name[i] = ...`.
---@param state kiln.KernelState
---@param parameter kiln.ParameterState
---@return boolean
function kernel_source.only_writes(state, parameter)
   if known[parameter] == nil then
      local body = parameter.kind == "global" and not parameter.read_only and body_of(state)
      local name = "%f[%w_]" .. parameter.name:gsub("%p", "%%%0") .. "%f[^%w_]"
      local function count(pattern)
         return select(2, (body or ""):gsub(pattern, ""))
      end
      known[parameter] = parameter.access == "write_only"
         or body and count(name) == count(name .. "%s*%b[][%w_.%s]*=[^=]")
         or false
   end
   return known[parameter]
end

return kernel_source
