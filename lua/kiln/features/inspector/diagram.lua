-- What the graph shows: a recorded frame without Kiln's own commands, or a bare kernel's patch.
local kernel_source = require "kiln.features.inspector.kernel_source"

local diagrams = {}

---A row at the left or right edge of a node. graph_layout.lua adds the geometry.
---@class kiln.DiagramPin
---@field node kiln.DiagramNode
---@field label string
---@field is_output boolean?
---@field key string?  Of the recorded wire.
---@field description string?
---@field port kiln.Port?  Of the patch.
---@field source kiln.DiagramPin?  Of an input: the output that it is wired to,
---@field tag string?  or else the name of memory that no node has written.
---@field x number
---@field y number
---@field tag_width number?
---@field path number[]?  A polyline from the source, the tag, or where an earlier reader branches off.

---@class kiln.DiagramNode
---@field key string?  Nil if it cannot be selected.
---@field title string
---@field commands integer[]  Indexes of the recorded graph's nodes, whose times change in each frame.
---@field is_dim boolean?
---@field inputs kiln.DiagramPin[]
---@field outputs kiln.DiagramPin[]
---@field patch_node kiln.PatchNode?
---@field column integer
---@field x number
---@field y number
---@field w number
---@field h number

---@class kiln.Diagram
---@field nodes kiln.DiagramNode[]  Each after those that it reads from.
---@field width number
---@field height number
---@field thumbnail_height number

---@param node kiln.DiagramNode
---@param side "inputs"|"outputs"
---@param label string
---@param wire kiln.Wire|kiln.DiagramPin|nil  Or another pin on it.
---@return kiln.DiagramPin
local function add_pin(node, side, label, wire)
   local pin = { node = node, label = label, is_output = side == "outputs" }
   pin.key, pin.description = wire and wire.key, wire and wire.description
   table.insert(node[side], pin)
   return pin
end

---@param diagram table
---@param node table
---@return kiln.DiagramNode
local function add_node(diagram, node)
   node.inputs, node.outputs, node.commands = node.inputs or {}, {}, node.commands or {}
   table.insert(diagram.nodes, node)
   return node
end

---@param graph kiln.Graph
---@return kiln.Diagram
local function of_frame(graph)
   local diagram, sources = { nodes = {} }, {}
   for index, command in ipairs(graph.nodes) do
      if command.is_internal then -- Its readers are wired to the original.
         sources[command.outputs[1]] = sources[command.inputs[1].wire]
      else
         local node = add_node(diagram, { title = command.name, commands = { index } })
         node.key, node.is_dim = command.is_kernel and command.key or nil, not command.is_kernel
         for _, input in ipairs(command.inputs) do
            local source = sources[input.wire]
            local pin = add_pin(node, "inputs", input.label, source or input.wire)
            pin.source, pin.tag = source, not source and input.wire.label or nil
         end
         for _, wire in ipairs(command.outputs) do
            sources[wire] = add_pin(node, "outputs", wire.label, wire)
         end
      end
   end
   return diagram
end

---@param graph kiln.Graph
---@param patch_node kiln.PatchNode
---@return integer[] # Its launches.
function diagrams.commands_of(graph, patch_node)
   local commands = {}
   for index, command in ipairs(graph.nodes) do
      for _, kernel in ipairs(patch_node.kernels) do
         commands[#commands + 1] = command.kernel == kernel and index or nil
      end
   end
   return commands
end

---@param patch_node kiln.PatchNode
---@return string
function diagrams.key_of(patch_node)
   return ("%s:%d"):format(patch_node.title, patch_node.index)
end

---Labels a frame's wires with the patch's names for their memory. Call it before the next frame.
---@param graph kiln.Graph
---@param patch kiln.Patch
function diagrams.name_wires(graph, patch)
   local names = {}
   for _, node in ipairs(patch.nodes) do
      for _, ports in ipairs { node.inputs, node.outputs } do
         for _, port in ipairs(ports) do
            names[("%p"):format(patch:memory_of(port))] = port.memory
         end
      end
   end
   for _, wire in ipairs(graph.wires) do
      wire.label = names[wire.address] or wire.label
   end
end

---@param graph kiln.Graph
---@param node kiln.DiagramNode
---@return table<string, kiln.Wire> read  By label, what it takes from outside itself.
---@return table<string, kiln.Wire> written
local function recorded_wires(graph, node)
   local read, written = {}, {}
   for _, index in ipairs(node.commands) do
      for _, input in ipairs(graph.nodes[index].inputs) do
         local label = input.wire.label
         read[label] = read[label] or not written[label] and input.wire or nil
      end
      for _, wire in ipairs(graph.nodes[index].outputs) do
         written[wire.label] = wire
      end
   end
   return read, written
end

---@param graph kiln.Graph
---@param patch kiln.Patch
---@return kiln.Diagram
local function of_patch(graph, patch)
   local diagram, pins, first_wires = { nodes = {} }, {}, {}
   for _, wire in ipairs(graph.wires) do
      first_wires[wire.label] = first_wires[wire.label] or wire
   end
   local function add_output(node, port, wire)
      pins[port] = add_pin(node, "outputs", port.name, wire)
      pins[port].port = port
   end
   ---A file's node is added when it is first needed, so that it stands just before its reader.
   local function source_of(memory, index)
      local port = patch:writer_before(memory, index)
      if port and not pins[port] then
         local file =
            add_node(diagram, { title = port.node.title, patch_node = port.node, is_dim = true })
         add_output(file, port, first_wires[memory])
      end
      return pins[port]
   end
   local function add_input(node, port, index, wire)
      local source = source_of(port.memory, index)
      local pin = add_pin(node, "inputs", port.name, source or wire)
      pin.port, pin.source = port, source
      pin.tag = port.is_wired and not source and port.memory or nil
      return pin
   end

   for index, patch_node in ipairs(patch.nodes) do
      local node = { key = diagrams.key_of(patch_node), title = patch_node.title, inputs = {} }
      node.commands, node.patch_node = diagrams.commands_of(graph, patch_node), patch_node
      node.is_dim = patch_node.is_bypassed
      local read, written = recorded_wires(graph, node)
      for _, port in ipairs(patch_node.inputs) do
         add_input(node, port, index, read[port.memory])
      end
      for _, port in ipairs(patch_node.inputs) do
         read[port.memory] = nil
      end
      for _, port in ipairs(patch_node.outputs) do
         if read[port.memory] and port.is_wired then -- It is changed in place, which cannot be rewired.
            add_input(node, port, index, read[port.memory]).port = nil
         end
      end
      add_node(diagram, node)
      for row, port in ipairs(patch_node.outputs) do
         add_output(
            node,
            port,
            written[port.memory] or node.is_dim and row == 1 and node.inputs[1] or nil
         )
      end
   end
   for _, file in ipairs(patch.files) do
      source_of(file.outputs[1].memory, 1)
   end
   if patch.out then
      local node = { title = "Picture", is_dim = true, inputs = {} }
      add_input(node, patch.out, #patch.nodes + 1)
      add_node(diagram, node)
   end
   return diagram
end

---@param graph kiln.Graph
---@param patch kiln.Patch?
---@return kiln.Diagram # Without geometry.
function diagrams.new(graph, patch)
   return patch and of_patch(graph, patch) or of_frame(graph)
end

---@param graph kiln.Graph
---@param node kiln.DiagramNode
---@return kiln.FilePlace? # Of its kernel's source.
function diagrams.locate(graph, node)
   local source = node.patch_node and node.patch_node.source
   local command = graph.nodes[node.commands[1]]
   return source and { file = source.path, line = source.line }
      or command and command.kernel and kernel_source.locate(command.kernel)
end

---Whether two frames have the same diagram.
---@param old kiln.Graph
---@param new kiln.Graph
---@return boolean
function diagrams.is_alike(old, new)
   if #old.nodes ~= #new.nodes or #old.wires ~= #new.wires then
      return false
   end
   for i, node in ipairs(old.nodes) do
      local other = new.nodes[i]
      if
         node.name ~= other.name
         or node.kernel ~= other.kernel
         or #node.inputs ~= #other.inputs
      then
         return false
      end
      for row, input in ipairs(node.inputs) do
         if input.wire.key ~= other.inputs[row].wire.key then
            return false
         end
      end
   end
   for i, wire in ipairs(old.wires) do
      local other = new.wires[i]
      if
         wire.key ~= other.key
         or wire.label ~= other.label
         or wire.description ~= other.description
      then
         return false
      end
   end
   return true
end

return diagrams
