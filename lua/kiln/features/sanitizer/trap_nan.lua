-- Stops at the first launch that puts a NaN or an infinity into memory that had none. It scans what
-- each launch may write, before and after, and waits for both. One launch's second scan can stand
-- for the next one's first.
local closer = require "kiln.util.closer"
local elements = require "kiln.cl.elements"
local errors = require "kiln.util.errors"
local files = require "kiln.util.files"
local kernels = require "kiln.cl.kernel"
local memories = require "kiln.cl.memory"
local nans = require "kiln.cl.nans"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local stream = require "kiln.cl.stream"

local trap = {}

---@param name string
---@param memory kiln.Memory
---@param index integer
---@param label string
---@return string
local function name_place(name, memory, index, label)
   if object.state(memory).class == "buffer" then
      return ("%s[%d]%s"):format(name, index, label)
   end
   local coordinates = elements.coordinates(memory.shape, index)
   local lane = label ~= "" and (label:sub(2) .. " of ") or ""
   return ("%spixel (%s) of %s"):format(lane, table.concat(coordinates, ", "), name)
end

---By their roots: what was last found finite, and has not been written since.
---@alias kiln.FiniteMemory table<kiln.Memory, string>

---@param memory kiln.Memory
---@param type kiln.Type
---@return string
local function name_part(memory, type)
   return ("%d %d %p"):format(object.state(memory).offset, #memory * memory.type.size, type)
end

---@param record kiln.LaunchRecord
---@param finite kiln.FiniteMemory
---@return { name: string, memory: kiln.Memory, type: kiln.Type }[]
local function list_clean_outputs(record, finite)
   local state, clean = kernels.state(record.kernel), {}
   -- Kiln's own kernels use infinities as neutral values.
   if files.is_builtin(state.program.build_request.folder) then
      return clean
   end
   for i, parameter in ipairs(state.parameters) do
      local memory = record.arguments[i]
      local type = native.object.class_of(memory) == "buffer" and parameter.type
         or memories.is_memory(memory) and memory.type
      if
         type
         and not parameter.read_only
         and nans.is_possible(memory.context, type)
         and (
            finite[memories.root(memory)] == name_part(memory, type) or not nans.find(memory, type)
         )
      then
         clean[#clean + 1] = { name = parameter.name, memory = memory, type = type }
      end
   end
   return clean
end

---Makes such a launch raise an error, until the result is closed.
---@param sees_all_writes boolean?  It does not in the window, which undoes frames unobserved.
---@return table
function trap.enable(sees_all_writes)
   local clean, finite = {}, setmetatable({}, { __mode = "k" })
   local function before(record)
      clean = list_clean_outputs(record, finite)
   end
   local function after(record)
      local outputs = record.kind == "launch" and clean or {}
      clean = record.kind == "launch" and {} or clean
      for _, output in ipairs(outputs) do
         local index, label, value = nans.find(output.memory, output.type)
         if index and label then
            local name = kernels.state(record.kernel).name
            local what = value ~= value and "NaN" or value > 0 and "infinity" or "-infinity"
            local place = name_place(output.name, output.memory, index, label)
            errors.raise("%s() wrote %s to %s", name, what, place)
         end
         local root = memories.root(output.memory)
         if sees_all_writes and not native.memory.address(root) then -- Any kernel may write SVM.
            finite[root] = name_part(output.memory, output.type)
         end
      end
   end
   local launches = stream.surround(before, after)
   local writes = stream.before_writes(function(memory)
      finite[memories.root(memory)] = nil
   end)
   return closer(function()
      local _ <close> = launches
      local _ <close> = writes
   end)
end

return trap
