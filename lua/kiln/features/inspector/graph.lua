-- Derives a frame's graph from its commands: which version of which memory each reads and writes.
local element_columns = require "kiln.cl.columns"
local elements = require "kiln.cl.elements"
local kernel_source = require "kiln.features.inspector.kernel_source"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local region = require "kiln.cl.region"
local text = require "kiln.util.text"

---One version of one memory.
---@class kiln.Wire
---@field key string  The same for the same place in the next frame.
---@field label string
---@field description string
---@field address string  Identifies its memory without keeping it alive.
---@field producer integer?  Nil if it comes from before the frame.
---@field consumers integer[]

---@class kiln.GraphNode
---@field key string  The same for the same command in the next frame.
---@field name string
---@field is_kernel boolean
---@field kernel kiln.Kernel?
---@field is_internal boolean?  A copy that the script did not ask for.
---@field seconds number?
---@field range string
---@field inputs { label: string, wire: kiln.Wire }[]  A parameter may have several, from slices.
---@field outputs kiln.Wire[]
---@field values { label: string, text: string }[]

---@class kiln.Graph
---@field nodes kiln.GraphNode[]
---@field wires kiln.Wire[]
---@field seconds number?
---@field omitted integer

---How one command touches one memory.
---@class kiln.MemoryUse
---@field label string
---@field memory kiln.Memory
---@field root kiln.Memory
---@field from integer  In bytes, within the root.
---@field to integer
---@field reads boolean
---@field writes boolean
---@field replaces boolean?  Nothing of the old content is left.

---The bytes that a wire covers. It does not keep memory alive, since a script may rely on garbage
---collection to free it.
---@class kiln.WireVersion
---@field wire kiln.Wire
---@field from integer
---@field to integer
---@field holder table<kiln.Memory, kiln.Memory>  By its root, while it still has this content.
---@field is_named boolean  By a kernel's parameter.

---@class kiln.GraphBuilder
---@field graph kiln.Graph
---@field versions table<kiln.Wire, kiln.WireVersion>
---@field by_root table<kiln.Memory, kiln.WireVersion[]>  Oldest first.
---@field intact table<kiln.Memory, table<kiln.WireVersion, true>>  By root.
---@field occurrences table<string, integer>
local Builder = {}
Builder.__index = Builder

local MAX_NODES = 256
local WEAK_KEYS = { __mode = "k" }
local NONE = {}

---@return kiln.GraphBuilder
function Builder.new()
   return setmetatable({
      graph = { nodes = {}, wires = {}, omitted = 0 },
      versions = {},
      by_root = setmetatable({}, WEAK_KEYS),
      intact = setmetatable({}, WEAK_KEYS),
      occurrences = {},
   }, Builder)
end

---@param label string
---@param memory kiln.Memory
---@param writes boolean
---@return kiln.MemoryUse
local function new_use(label, memory, writes)
   local state = object.state(memory)
   return {
      label = label,
      memory = memory,
      root = memories.root(memory),
      from = state.offset,
      to = state.offset + state.count * state.type.size,
      reads = not writes,
      writes = writes,
   }
end

---@param record kiln.LaunchRecord|kiln.TransferRecord|kiln.MapRecord
---@return kiln.MemoryUse[]
function Builder.uses(record)
   local uses = {}
   if record.kind == "launch" then
      local kernel = object.state(record.kernel)
      for i, parameter in ipairs(kernel.parameters) do
         if memories.is_memory(record.arguments[i]) then
            uses[#uses + 1] = new_use(parameter.name, record.arguments[i], not parameter.read_only)
            uses[#uses].reads = not kernel_source.only_writes(kernel, parameter)
         end
      end
   elseif record.mode then
      uses[1] = new_use("map", record.memory, record.mode ~= "read")
   elseif record.kind == "read" then
      uses[1] = new_use("source", record.place.memory, false)
   else
      uses[1] = record.source and new_use("source", record.source.memory, false)
      uses[#uses + 1] = new_use("target", record.place.memory, true)
      uses[#uses].replaces = record.place.count == #record.place.memory
   end
   return uses
end

---Notes which wires' memory no longer has their content.
---@param uses kiln.MemoryUse[]
function Builder:overwrite(uses)
   for _, use in ipairs(uses) do
      local intact = use.writes and self.intact[use.root] or NONE
      for version in pairs(intact) do
         if version.from < use.to and use.from < version.to then
            intact[version], version.holder[use.root] = nil, nil
         end
      end
   end
end

---@param wire kiln.Wire
---@return kiln.Memory? # The script's own memory, unless it has been written since.
function Builder:holder(wire)
   local version = self.versions[wire]
   return version and select(2, next(version.holder))
end

---@param spans [integer, integer][]
---@param version kiln.WireVersion
---@return [integer, integer][] rest
---@return boolean overlaps
local function subtract(spans, version)
   local rest, overlaps = {}, false
   for _, span in ipairs(spans) do
      local from, to = math.max(span[1], version.from), math.min(span[2], version.to)
      if from < to then
         overlaps = true
         rest[#rest + 1] = span[1] < from and { span[1], from } or nil
         rest[#rest + 1] = to < span[2] and { to, span[2] } or nil
      else
         rest[#rest + 1] = span
      end
   end
   return rest, overlaps
end

---The versions written in this frame that still make up part of the bytes of `use`.
---@param use kiln.MemoryUse
---@return kiln.WireVersion[]
function Builder:produced(use)
   local versions, found, spans = self.by_root[use.root] or NONE, {}, { { use.from, use.to } }
   for i = #versions, 1, -1 do
      if #spans == 0 then
         break
      elseif versions[i].wire.producer then
         local rest, overlaps = subtract(spans, versions[i])
         spans = rest
         if overlaps then
            table.insert(found, 1, versions[i])
         end
      end
   end
   return found
end

---@param use kiln.MemoryUse
---@param key string
---@param producer integer?
---@return kiln.WireVersion
function Builder:add_version(use, key, producer)
   local state, root = object.state(use.memory), use.root
   local wire = {
      key = key,
      label = state.class,
      description = ("%s[%s]"):format(state.format or state.type.name, text.shape(state.shape)),
      address = ("%p"):format(use.memory),
      producer = producer,
      consumers = {},
   }
   local holder = setmetatable({ [root] = use.memory }, WEAK_KEYS)
   local version = { wire = wire, from = use.from, to = use.to, holder = holder, is_named = false }
   self.by_root[root], self.intact[root] = self.by_root[root] or {}, self.intact[root] or {}
   table.insert(self.by_root[root], version)
   table.insert(self.graph.wires, wire)
   self.versions[wire], self.intact[root][version] = version, true
   return version
end

---Returns the version that `use` reads, if it was written before this frame.
---@param use kiln.MemoryUse
---@param key string
---@return kiln.WireVersion
function Builder:input_version(use, key)
   for _, version in ipairs(self.by_root[use.root] or NONE) do
      if version.from <= use.from and use.to <= version.to then
         return version
      end
   end
   return self:add_version(use, key)
end

---A transfer has no parameter to name a wire after, so the first kernel to touch the wire does.
---@param version kiln.WireVersion
---@param node kiln.GraphNode
---@param use kiln.MemoryUse
local function name_wire(version, node, use)
   if node.is_kernel and not version.is_named then
      version.wire.label, version.is_named = use.label, true
   end
end

---@param type kiln.Type
---@param value any
---@return string # As the kernel got it.
local function format_argument(type, value)
   local columns = element_columns.of(type)
   local cells = elements.cells(assert(native.type.pack(type, { value }, 1)), 0, columns)
   for i, column in ipairs(type.scalar and NONE or columns) do
      cells[i] = column.label .. " = " .. cells[i]
   end
   return table.concat(cells, ", ")
end

---Call from an observer.
---@param record kiln.TransferRecord
---@return boolean # Whether it zeroes new memory, or comes from an algorithm or a bare kernel's frame.
local function is_internal(record)
   local level = 2
   repeat
      local caller = debug.getinfo(level, "S")
      local module = caller and caller.source:match "^=%[kiln%] lua/kiln/(.*)" or ""
      if module:find "^algo/" or module:find "^sketch/bare/" then
         return true
      end
      level = level + 1
   until not caller or module == "" and caller.what ~= "C"
   return record.kind == "fill" and not record.who
end

---@param record kiln.LaunchRecord|kiln.TransferRecord
---@return kiln.GraphNode
local function new_node(record)
   local kernel = record.kernel and object.state(record.kernel)
   local node = {
      name = kernel and kernel.name or record.kind,
      is_kernel = kernel ~= nil,
      kernel = record.kernel,
      range = text.shape(kernel and record.range.size or record.size),
      inputs = {},
      outputs = {},
      values = {},
   }
   for i, parameter in ipairs(kernel and kernel.parameters or NONE) do
      if parameter.kind == "value" then
         local shown = format_argument(parameter.type, record.arguments[i])
         table.insert(node.values, { label = parameter.name, text = shown })
      end
   end
   return node
end

---Counted by name, so that a command that comes and goes does not move the others' keys.
---@param name string
---@return string # The key that the next node of that name will have.
function Builder:next_key(name)
   return ("%s#%d"):format(name, (self.occurrences[name] or 0) + 1)
end

---A kernel may write only a part of its output. It is taken to write all of it if it has a work-item
---for each element, unless the old content would then never have been read.
---@param record kiln.LaunchRecord|kiln.TransferRecord
---@param use kiln.MemoryUse
---@param sources kiln.WireVersion[]
---@return boolean
local function overwrites(record, use, sources)
   local is_whole = record.range
      and not use.reads
      and region.volume(record.range.size) >= #use.memory
   for _, version in ipairs(sources) do
      is_whole = is_whole and version.wire.consumers[1] ~= nil
   end
   return is_whole
end

---@param record kiln.LaunchRecord|kiln.TransferRecord
---@param uses kiln.MemoryUse[]
---@return kiln.GraphNode? # Nil once the graph is full, or if the command is left out.
function Builder:add(record, uses)
   local nodes = self.graph.nodes
   if #nodes == MAX_NODES then
      self.graph.omitted = self.graph.omitted + 1
      self:overwrite(uses)
      return nil
   end
   local is_own = not record.kernel and is_internal(record --[[@as kiln.TransferRecord]])
   if is_own and record.kind ~= "copy" then -- The content counts as coming from before the frame.
      local use = uses[1]
      self:overwrite(uses)
      self.by_root[use.root] = not (use.replaces and use.memory == use.root)
            and self.by_root[use.root]
         or nil
      return nil
   end
   local node, index = new_node(record), #nodes + 1
   nodes[index], node.is_internal = node, is_own
   local place = self:next_key(node.name)
   node.key, self.occurrences[node.name] = place, (self.occurrences[node.name] or 0) + 1

   for _, use in ipairs(uses) do
      local sources = use.replaces and NONE or self:produced(use)
      if #sources == 0 and use.reads then
         sources = { self:input_version(use, place .. "<" .. use.label) }
      elseif overwrites(record, use, sources) then
         sources = NONE
      end
      for _, version in ipairs(sources) do
         local consumers = version.wire.consumers
         consumers[#consumers + 1] = consumers[#consumers] ~= index and index or nil
         table.insert(node.inputs, { label = use.label, wire = version.wire })
         name_wire(version, node, use)
      end
   end
   self:overwrite(uses)
   for _, use in ipairs(uses) do
      if use.writes then
         local version = self:add_version(use, place .. ">" .. use.label, index)
         table.insert(node.outputs, version.wire)
         name_wire(version, node, use)
      end
   end
   return node
end

return Builder
