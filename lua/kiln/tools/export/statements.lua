-- The body of main(): one statement for each step of the recording, or for each step of a loop.
local c_text = require "kiln.tools.export.c_text"
local expressions = require "kiln.tools.export.expressions"
local image_formats = require "kiln.core.image_formats"
local region = require "kiln.core.region"
local types = require "kiln.core.types"

local statements = {}

local MAX_LISTED_BYTES = 256
local NO_EVENTS = "0, NULL, NULL"

---Writes one statement that stands for `steps`.
---@class kiln.Statement
---@field program kiln.CProgram
---@field scope kiln.LoopScope
---@field steps kiln.RecordedStep[]
---@field first kiln.RecordedStep
---@field indent string
local Statement = {}
Statement.__index = Statement

---@param pick fun(step: kiln.RecordedStep): any
---@return any[]
function Statement:column(pick)
   local values = {}
   for i, step in ipairs(self.steps) do
      values[i] = pick(step)
   end
   return values
end

---@param format string
---@param ... any
function Statement:line(format, ...)
   table.insert(self.program.body, self.indent .. format:format(...))
end

---@param head string
---@param items string[]
---@param tail string
function Statement:call(head, items, tail)
   table.insert(self.program.body, c_text.wrap(self.indent, head, items, tail))
end

---@param name string
---@param ... string  What stands between the queue and the events.
function Statement:enqueue(name, ...)
   local items = { self.program:queue(self.first.queue), ... }
   items[#items + 1] = NO_EVENTS
   self:call(("CHECK(clEnqueue%s("):format(name), items, "));")
end

---@param hint string
---@param pick fun(step: kiln.RecordedStep): integer
---@return string
function Statement:size(hint, pick)
   return expressions.integer(self.scope, "size_t", hint, self:column(pick))
end

---A number of bytes, as a multiple of the type's size if it is one.
---@param hint string
---@param type kiln.Type
---@param pick fun(step: kiln.RecordedStep): integer
---@return string
function Statement:bytes(hint, type, pick)
   local counts = self:column(pick)
   for i, bytes in ipairs(counts) do
      if bytes % type.size ~= 0 then
         return self:size(hint, pick)
      end
      counts[i] = bytes // type.size
   end
   local count = expressions.integer(self.scope, "size_t", hint, counts)
   local size = ("sizeof(%s)"):format(self.program.types:spell(type))
   count = count:find " [+-] " and not count:find "]$" and "(" .. count .. ")" or count
   return count == "0" and count or count == "1" and size or count .. " * " .. size
end

---@param hint string
---@param axes integer
---@param pick fun(step: kiln.RecordedStep, axis: integer): integer
---@return string
function Statement:sizes(hint, axes, pick)
   local parts = {}
   for axis = 1, axes do
      parts[axis] = self:size(hint, function(step)
         return pick(step, axis)
      end)
   end
   return "{" .. table.concat(parts, ", ") .. "}"
end

---@param variable kiln.CVariable
---@return string
local function spell_variable(variable)
   return variable.index and ("%s[%d]"):format(variable.name, variable.index) or variable.name
end

---@param slot integer
---@return string # An lvalue.
function Statement:memory(slot)
   local all = self:column(function(step)
      return step.variables[slot]
   end)
   local first, indices = all[1], {}
   if expressions.is_constant(all) then
      return spell_variable(first)
   end
   for i, variable in ipairs(all) do
      if not variable.index or variable.family ~= first.family then
         return "*"
            .. expressions.lookup(self.scope, "cl_mem *", first.name, all, function(one)
               return "&" .. spell_variable(one)
            end)
      end
      indices[i] = variable.index
   end
   return ("%s[%s]"):format(first.name, expressions.integer(self.scope, "int", "index", indices))
end

---@param lvalue string
---@return string
local function address_of(lvalue)
   return lvalue:match "^%*(.*)" or "&" .. lvalue
end

---Stores the steps' bytes in one file, each different content once.
---@param folder string
---@return string name
---@return string offset
function Statement:store(folder)
   local pieces, offsets, size = {}, {}, 0
   local offset = self:size("position", function(step)
      if not offsets[step.bytes] then
         pieces[#pieces + 1], offsets[step.bytes], size = step.bytes, size, size + #step.bytes
      end
      return offsets[step.bytes]
   end)
   local name = self.program:add_data(folder, self.first.variables[1].name, table.concat(pieces))
   return c_text.string(name), offset
end

---@return string
function Statement:transfer_bytes()
   return self:bytes("count", self.first.type, function(step)
      return region.volume(step.size) * step.type.size
   end)
end

---@param side integer
---@return string
function Statement:offset(side)
   return self:bytes("first", self.first.type, function(step)
      return step.places[side].origin[1]
   end)
end

---@param side integer
---@return string
function Statement:origin(side)
   return "(size_t[])"
      .. self:sizes("origin", 3, function(step, axis)
         return step.places[side].origin[axis]
      end)
end

---@param scale integer  Of the first axis: a buffer's is in bytes.
---@return string
function Statement:region(scale)
   return "(size_t[])"
      .. self:sizes("region", 3, function(step, axis)
         return step.size[axis] * (axis == 1 and scale or 1)
      end)
end

---@param side integer
---@return string # Of rows and slices; zeros say that they are packed.
function Statement:pitches(side)
   return self
      :sizes("pitch", 2, function(step, axis)
         return step.places[side].pitches and step.places[side].pitches[axis] or 0
      end)
      :sub(2, -2)
end

---@param verb "Read"|"Write"
---@param host string
---@param size string
function Statement:exchange(verb, host, size)
   local place, memory = self.first.places[1], self:memory(1) .. ", CL_TRUE"
   if place.is_image then
      self:enqueue(verb .. "Image", memory, self:origin(1), self:region(1), "0, 0", host)
   elseif place.pitches then
      local origin, box, pitches =
         self:origin(1), self:region(self.first.type.size), self:pitches(1)
      self:enqueue(
         verb .. "BufferRect",
         memory,
         origin,
         "(size_t[3]){0}",
         box,
         pitches,
         "0, 0",
         host
      )
   else
      self:enqueue(verb .. "Buffer", memory, self:offset(1), size, host)
   end
end

---@type table<string, fun(self: kiln.Statement)>
local writers = {}

function writers.read(self)
   local first, size = self.first, self:transfer_bytes()
   local what = ("%s (%s)"):format(first.variables[1].name, first.site or "read")
   local element = ("sizeof(%s)"):format(self.program.types:spell(first.type))
   self.program.uses_host = true
   self:line("host = allocate(%s);", size)
   self:exchange("Read", "host", size)
   local layout = self.program.types:layout(first.type)
   local items = { c_text.string(what), "host", size, element, layout, self:store "expected" }
   self:call("compare_result(", items, ");")
   self:line "free(host);"
end

---Whether an initialiser can give all the bytes of each step, and is short enough to read.
---@return boolean
function Statement:can_list()
   local first = self.first
   local is_short = #first.bytes <= (#self.steps == 1 and MAX_LISTED_BYTES or first.type.size)
   for _, step in ipairs(self.steps) do
      is_short = is_short and #step.bytes == #first.bytes
   end
   return is_short and not first.type.element and not self.program.types:has_padding(first.type)
end

function writers.write(self)
   local first, size = self.first, self:transfer_bytes()
   if not self:can_list() then
      local name, offset = self:store "data"
      self.program.uses_host = true
      self:call("host = load_bytes(", { name, offset, size }, ");")
      self:exchange("Write", "host", size)
      return self:line "free(host);"
   end
   local spelling, hint, items = self.program.types, first.variables[1].name, {}
   local contents = self:column(function(step)
      return step.bytes
   end)
   for offset = 0, #first.bytes - 1, first.type.size do
      items[#items + 1] = spelling:initializer(self.scope, first.type, hint, contents, offset)
   end
   local name = self.program.names:take(hint .. "_values")
   self:call(("const %s[] = {"):format(spelling:spell(first.type, name)), items, "};")
   self:exchange("Write", name, size)
end

function writers.fill(self)
   local first, memory = self.first, self:memory(1)
   if first.places[1].is_image then
      return self:enqueue("FillImage", memory, "&(cl_uint4){{0}}", self:origin(1), self:region(1))
   end
   local spelling, type = self.program.types, first.type
   local is_element = #first.bytes == type.size and type.scalar and not spelling:has_padding(type)
   type = is_element and type or types.array(types.vector("uchar", 1), #first.bytes)
   local patterns = self:column(function(step)
      return step.bytes
   end)
   local is_zero = expressions.is_constant(patterns) and not first.bytes:find "[^\0]"
   local value = is_zero and not is_element and "{0}"
      or spelling:initializer(self.scope, type, "pattern", patterns, 0)
   local form = type.lanes == 1 and "&(%s){%s}" or is_element and "&(%s)%s" or "(%s)%s"
   local pattern, size = form:format(spelling:spell(type), value), spelling:spell(type)
   size = is_element and ("sizeof(%s)"):format(size) or tostring(type.size)
   self:enqueue("FillBuffer", memory, pattern, size, self:offset(1), self:transfer_bytes())
end

function writers.copy(self)
   local to, from = self.first.places[1], self.first.places[2]
   local both = self:memory(2) .. ", " .. self:memory(1)
   if to.is_image and from.is_image then
      self:enqueue("CopyImage", both, self:origin(2), self:origin(1), self:region(1))
   elseif to.is_image then
      self:enqueue("CopyBufferToImage", both, self:offset(2), self:origin(1), self:region(1))
   elseif from.is_image then
      self:enqueue("CopyImageToBuffer", both, self:origin(2), self:region(1), self:offset(1))
   elseif to.pitches or from.pitches then
      local source, target, box = self:origin(2), self:origin(1), self:region(self.first.type.size)
      self:enqueue("CopyBufferRect", both, source, target, box, self:pitches(2), self:pitches(1))
   else
      self:enqueue("CopyBuffer", both, self:offset(2), self:offset(1), self:transfer_bytes())
   end
end

local CHANNEL_TYPES = {
   [""] = "UNORM_INT%d",
   snorm = "SNORM_INT%d",
   i = "SIGNED_INT%d",
   ui = "UNSIGNED_INT%d",
   ["16f"] = "HALF_FLOAT",
   ["32f"] = "FLOAT",
   ["565"] = "UNORM_SHORT_565",
   ["555"] = "UNORM_SHORT_555",
   ["101010"] = "UNORM_INT_101010",
}

---@param name string
---@return string order
---@return string type  Each a number, if the headers of OpenCL 1.2 have no name for it.
local function spell_format(name)
   local format = assert(image_formats.parse(name))
   local bits, ending = name:match "(%d+)(%a*)$"
   local order = format.order <= 0x10BC and "CL_" .. format.channels:upper():gsub("X$", "x")
   local type = #bits < 7 and "CL_" .. (CHANNEL_TYPES[bits .. ending] or CHANNEL_TYPES[ending])
   return order or ("0x%X"):format(format.order),
      type and type:format(bits) or ("0x%X"):format(format.data_type)
end

---@return string[] # A cl_image_desc, field by field.
function Statement:image_description()
   local state = self.first.memories[1].state
   local kind = assert(image_formats.kind_name(state.kind))
   local fields = { "&(cl_image_desc){.image_type = CL_MEM_OBJECT_" .. kind:sub(1, -3):upper() }
   for axis, side in ipairs { table.unpack({ "width", "height", "depth" }, 1, #state.shape) } do
      side = axis == #state.shape and kind:find "array" and "array_size" or side
      fields[#fields + 1] = (".image_%s = %s"):format(
         side,
         self:size(side, function(step)
            return step.memories[1].state.shape[axis]
         end)
      )
   end
   fields[#fields + 1] = self.first.variables[2] and ".buffer = " .. self:memory(2)
   fields[#fields] = fields[#fields] .. "}"
   return fields
end

function writers.create(self)
   local state, memory, is_occupied = self.first.memories[1].state, self:memory(1), false
   for _, step in ipairs(self.steps) do
      is_occupied = is_occupied or step.is_occupied
   end
   if is_occupied then
      self:line("release_memory(%s);", address_of(memory))
   end
   local items = { self.program:context(state.context).name, "CL_MEM_READ_WRITE" }
   if state.format then
      items[3] = ("&(cl_image_format){%s, %s}"):format(spell_format(state.format))
      for _, field in ipairs(self:image_description()) do
         items[#items + 1] = field
      end
   else
      items[3] = self:bytes("count", state.type, function(step)
         return math.max(step.memories[1].size, state.type.size) -- OpenCL has no empty buffers.
      end)
   end
   items[#items + 1] = "NULL, &status"
   self:call(("%s = clCreate%s("):format(memory, state.format and "Image" or "Buffer"), items, ");")
   self:line "CHECK(status);"
end

---@return string
function Statement:range()
   local axes = #self.first.range.size
   local parts = { tostring(axes) }
   for _, part in ipairs { "size", "group", "offset" } do
      local sizes = self.first.range[part]
         and self:sizes(part, axes, function(step, axis)
            return step.range[part][axis]
         end)
      parts[#parts + 1] = sizes and not sizes:find "^[{0, }]*$" and (".%s = %s"):format(part, sizes)
         or nil
   end
   return "(Range){" .. table.concat(parts, ", ") .. "}"
end

---@param index integer
---@param slices table<integer, { name: string, is_written: boolean }>  Gains one that it opens.
---@return string
function Statement:argument(index, slices)
   local parameter, argument = self.first.parameters[index], self.first.arguments[index]
   local function field(name)
      return function(step)
         return step.arguments[index][name]
      end
   end
   if argument.bytes then
      local values = self:column(field "bytes")
      return self.program.types:value(self.scope, parameter.type, parameter.name, values)
   elseif argument.count then
      return self:size(parameter.name, field "count")
   elseif argument.sampler then
      return self.program:sampler(self.first.build.context, argument.sampler, parameter.name)
   elseif not argument.offset then
      return argument.slot and self:memory(argument.slot) or "NULL"
   end
   local slice = slices[argument.same_as]
   if not slice then
      slice = { name = self.program.names:take(parameter.name .. "_slice") }
      slices[index] = slice
      self:call(("Slice %s = open_slice("):format(slice.name), {
         self.program:queue(self.first.queue),
         self:memory(argument.slot),
         self:bytes("first", argument.type, field "offset"),
         self:bytes("count", argument.type, field "size"),
      }, ");")
   end
   slice.is_written = slice.is_written or not parameter.read_only
   return slice.name .. ".memory"
end

function writers.launch(self)
   local queue, slices = self.program:queue(self.first.queue), {}
   local items = { queue, self:range() }
   for i, parameter in ipairs(self.first.parameters) do
      local code, name = self:argument(i, slices), parameter.name:gsub("[^%w_]", "_")
      local is_telling = code == name or code == name .. "_slice.memory"
      items[#items + 1] = is_telling and code or ("/* %s */ %s"):format(name, code)
   end
   self:call(self.program:launcher(self.first) .. "(", items, ");")
   for i = #self.first.parameters, 1, -1 do
      if slices[i] then
         local was_written = slices[i].is_written and "CL_TRUE" or "CL_FALSE"
         self:line("close_slice(%s, %s, %s);", queue, slices[i].name, was_written)
      end
   end
end

function writers.finish(self)
   self:line("CHECK(clFinish(%s)); // Another queue goes on.", self.program:queue(self.first.queue))
end

function writers.swap(self)
   self:line("swap_memory(%s, %s);", address_of(self:memory(1)), address_of(self:memory(2)))
end

function writers.release(self)
   self:line("release_memory(%s);", address_of(self:memory(1)))
end

function writers.frame(self)
   if #self.scope.counters == 0 then
      self.program:paragraph(self.indent, ("Frame %d"):format(self.first.frame))
   end
end

---@param program kiln.CProgram
---@param node kiln.LoopNode
---@param scope kiln.LoopScope
---@param indent string
local function write_loop(program, node, scope, indent)
   local is_frames = false
   for _, inner in ipairs(node.body) do
      is_frames = is_frames or inner.steps and inner.steps[1].kind == "frame"
   end
   local counter, total = program:counter(#scope.counters + 1, is_frames), nil
   local count = expressions.integer(scope, "int", "count", node.counts)
   local inside = expressions.enter(scope, counter, node.counts, function()
      total = total or program:add_total(counter)
      return total
   end)
   program:paragraph(indent)
   local head = #program.body + 1
   program.body[head] = "{"
   statements.write(program, node.body, inside, indent .. "    ")
   local advance = counter .. "++" .. (total and ", " .. total .. "++" or "")
   local form = "%sfor (int %s = 0; %s < %s; %s) {"
   program.body[head] = form:format(indent, counter, counter, count, advance)
   program.body[#program.body + 1], program.site = indent .. "}", nil
end

---@param program kiln.CProgram
---@param nodes kiln.LoopNode[]
---@param scope kiln.LoopScope
---@param indent string
function statements.write(program, nodes, scope, indent)
   for _, node in ipairs(nodes) do
      local first = node.steps and node.steps[1]
      if not first then
         write_loop(program, node, scope, indent)
      else
         if first.site and first.site ~= program.site then
            program:paragraph(indent, first.site)
         end
         local statement = { program = program, scope = scope, indent = indent }
         statement.steps, statement.first = node.steps, first
         writers[first.kind](setmetatable(statement, Statement))
      end
   end
end

return statements
