-- A bare kernel as nodes and ports, which the graph draws and wiring.lua edits. A port is bound to
-- memory by name, and an input's wire comes from the last node before it that writes that memory.
local paths = require "kiln.util.paths"
local used_files = require "kiln.sketch.bare.used_files"

---@class kiln.Port
---@field node kiln.PatchNode?  Nil for the picture.
---@field name string  Of the parameter.
---@field memory string
---@field type string  "image", or a buffer's as in "float4*".
---@field is_wired boolean  Its memory has a name that other nodes can use.
---@field file string?  As a `@use` names it, if that is where the memory comes from.

---@class kiln.PatchNode
---@field title string
---@field index integer  In `nodes`; 0 for a file.
---@field is_use boolean?
---@field is_file boolean?
---@field is_bypassed boolean?
---@field line integer?  Nil if it is in an included file.
---@field source { path: string, line: integer }
---@field kernels kiln.Kernel[]
---@field inputs kiln.Port[]
---@field outputs kiln.Port[]
---@field used kiln.UsedFile?

---@class kiln.Patch
---@field path string
---@field nodes kiln.PatchNode[]  In the order in which they run.
---@field files kiln.PatchNode[]
---@field out kiln.Port?  The picture's input.
---@field passes kiln.Passes
local Patch = {}
Patch.__index = Patch

---@private
---@param node kiln.PatchNode?
---@param name string
---@param memory string
---@return kiln.Port
function Patch:make_port(node, name, memory)
   local storage = assert(self.passes.plan.by_name[memory].storage)
   local suffix = storage.is_image and storage.format:match "u?i$"
   local type = suffix and "image of " .. suffix .. "nt"
      or storage.is_image and "image"
      or storage.type.name .. "*"
   return { node = node, name = name, memory = memory, type = type, is_wired = not memory:find "%." }
end

---@private
---@param title string
---@param position integer  Of its text in the sketch.
---@param kernels kiln.KernelSignature[]
---@return kiln.PatchNode
function Patch:make_node(title, position, kernels)
   local problems, node =
      self.passes.problems, { title = title, kernels = {}, inputs = {}, outputs = {} }
   local inclusion, line = problems:locate(position)
   node.line = inclusion == problems.sources[1].source.main and line or nil
   inclusion, line = problems:locate(kernels[1] and kernels[1].position or position)
   node.source = { path = inclusion.path, line = line }
   for i, kernel in ipairs(kernels) do
      node.kernels[i] = kernel.handle
   end
   return node
end

---@private
---@param used kiln.UsedFile
---@return kiln.PatchNode
function Patch:node_of_use(used)
   local node = self:make_node(used.name, used.annotation.at, used.kernels)
   node.is_use, node.is_bypassed, node.used = true, used.annotation.is_bypassed, used
   local input, output = used_files.main_parameters(used)
   for _, entry in ipairs(used.parameters) do
      local is_named = entry.argument and self.passes.plan.by_name[entry.bound]
      local list = entry.is_input and node.inputs
         or (entry.is_output or is_named and is_named.storage) and node.outputs
      if list then
         local place = (entry == input or entry == output) and 1 or #list + 1
         table.insert(list, place, self:make_port(node, entry.name, entry.bound))
      end
   end
   return node
end

---@private
---@param kernel kiln.KernelSignature
---@return kiln.PatchNode
function Patch:node_of_kernel(kernel)
   local node = self:make_node(kernel.name, kernel.position, { kernel })
   for _, use in ipairs(kernel.uses) do
      local parameter = use.parameter
      if self.passes.plan.by_name[use.name].storage then
         local is_changed_in_place = not parameter.read_only and parameter.access ~= "write_only"
         if
            parameter.read_only
            or is_changed_in_place and self:writer_before(use.name, #self.nodes + 1)
         then
            table.insert(node.inputs, self:make_port(node, use.name, use.name))
         end
         node.outputs[#node.outputs + 1] = not parameter.read_only
               and self:make_port(node, use.name, use.name)
            or nil
      end
   end
   return node
end

---@private
---@param binding kiln.Binding
function Patch:add_file(binding)
   local storage = assert(binding.storage)
   local node = self:make_node(paths.name(self.passes.paths[binding.name]), storage.position, {})
   node.is_file, node.index, node.outputs[1] =
      true, 0, self:make_port(node, binding.name, binding.name)
   for _, used in ipairs(self.passes.plan.used) do
      for _, entry in ipairs(used.parameters) do
         local value = entry.bound == binding.name and entry.argument and entry.argument.value
         node.outputs[1].file = value and value ~= binding.name and value or node.outputs[1].file
      end
   end
   self.files[#self.files + 1] = node
end

---@param path string
---@param passes kiln.Passes
---@return kiln.Patch
function Patch.new(path, passes)
   local self, plan =
      setmetatable({ path = path, passes = passes, nodes = {}, files = {} }, Patch), passes.plan
   for _, binding in ipairs(plan.bindings) do
      if binding.storage and binding.storage.path and not binding.name:find "%." then
         self:add_file(binding)
      end
   end
   for i, kernel in ipairs(plan.kernels) do
      local node = not kernel.node and self:node_of_kernel(kernel)
         or kernel.node ~= (plan.kernels[i - 1] or {}).node and self:node_of_use(kernel.node)
      if node then
         node.index, self.nodes[#self.nodes + 1] = #self.nodes + 1, node
      end
   end
   self.out = plan.by_name.out and self:make_port(nil, "out", "out")
   return self
end

---@param memory string
---@param index integer  Of a node, or one more than the last.
---@return kiln.Port? # The last output before that which has the memory, or else its file's.
function Patch:writer_before(memory, index)
   for i = index - 1, 1 - #self.files, -1 do
      for _, port in ipairs((self.nodes[i] or self.files[1 - i]).outputs) do
         if port.memory == memory then
            return port
         end
      end
   end
end

---@param input kiln.Port
---@return kiln.Port? # Where its wire starts. If that node runs later, the wire holds the last frame's.
function Patch:source_of(input)
   local last = #self.nodes + 1
   return self:writer_before(input.memory, input.node and input.node.index or last)
      or self:writer_before(input.memory, last)
end

---@param output kiln.Port
---@return kiln.Port[] # The inputs at which its wires end.
function Patch:readers_of(output)
   local readers = {}
   for i = 1, #self.nodes + 1 do
      for _, port in ipairs(self.nodes[i] and self.nodes[i].inputs or { self.out }) do
         readers[#readers + 1] = self:source_of(port) == output and port or nil
      end
   end
   return readers
end

---@param port kiln.Port
---@return kiln.Memory? # Nil before the first frame.
function Patch:memory_of(port)
   return self.passes.shared[port.memory]
end

return Patch
