-- What a profile adds up by: a kernel of one program, or a kind of transfer, on one device.
local kernels = require "kiln.core.kernel"
local paths = require "kiln.core.paths"
local text = require "kiln.core.text"

local subjects = {}

---@class kiln.Subject
---@field key string  The same in another run of the script, on any device.
---@field name string
---@field program string?  Where the kernel comes from, and its defines. Nil for a transfer.
---@field device kiln.Device

---@type table<kiln.Kernel, kiln.Subject>, table<kiln.Device, table<string, kiln.Subject>>
local of_kernels, of_transfers = setmetatable({}, { __mode = "k" }), {}

---@param recipe kiln.Recipe
---@return string
local function describe_program(recipe)
   local caller = recipe.caller
   local words = {
      recipe.path and paths.name(recipe.path)
         or caller and ("%s:%d"):format(paths.name(caller.name), caller.line)
         or "source",
   }
   for _, name in ipairs(text.sorted_keys(recipe.defines)) do
      words[#words + 1] = ("%s=%s"):format(name, recipe.defines[name])
   end
   return table.concat(words, " ")
end

---@param name string
---@param program string
---@return string
function subjects.key(name, program)
   return name .. "\0" .. program
end

---@param record kiln.LaunchRecord|kiln.TransferRecord|kiln.MapRecord
---@param device kiln.Device
---@return kiln.Subject
function subjects.of(record, device)
   local kernel, kind = record.kernel, record.kind
   if not kernel then
      local known = of_transfers[device] or {}
      of_transfers[device], known[kind] =
         known, known[kind] or { key = kind, name = kind, device = device }
      return known[kind]
   elseif not of_kernels[kernel] then
      local state = kernels.state(kernel)
      local program = describe_program(state.program.recipe)
      of_kernels[kernel] = {
         key = subjects.key(state.name, program),
         name = state.name,
         program = program,
         device = device,
      }
   end
   return of_kernels[kernel]
end

return subjects
