-- What buffers and images have in common besides transfers: their state, fields and allocation.
local allocation = require "kiln.cl.allocation"
local errors = require "kiln.util.errors"
local header_structs = require "kiln.cl.header_structs"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local region = require "kiln.cl.region"
local side_effects = require "kiln.util.side_effects"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"
local transfer = require "kiln.cl.transfer"

local memory = {}

---@class kiln.MemoryState
---@field class "buffer"|"image"
---@field context kiln.Context
---@field type kiln.Type
---@field shape integer[]
---@field count integer?
---@field offset integer?  In bytes, within the root.
---@field root kiln.Buffer?  Of a view: the buffer that owns the bytes.
---@field placement "device"|"pinned"|"svm"?
---@field format string?  This and what follows, of an image.
---@field kind integer?
---@field order integer?
---@field data_type integer?

---@type fun(memory: kiln.Memory): kiln.MemoryState
memory.state = object.state

---@param value any
---@return boolean # Whether it is a buffer or an image, even a released one.
function memory.is_memory(value)
   local class = native.object.class_of(value)
   return class == "buffer" or class == "image"
end

---@param self kiln.Memory
---@return kiln.Memory # What owns its bytes: itself, unless it is a view.
function memory.root(self)
   return memory.state(self).root or self
end

local shapes = setmetatable({}, { __mode = "k" })

---@param value any
---@return boolean # Whether it is a table that the field `shape` gave.
function memory.is_shape(value)
   return shapes[value] == true
end

---Attaches `state` to a memory object that C has created.
---@generic T
---@param made T
---@param state kiln.MemoryState
---@param parent any  Releasing this also releases the memory.
---@return T
function memory.complete(made, state, parent)
   state.count, state.offset = region.volume(state.shape), state.offset or 0
   native.object.set_state(made, state)
   return object.adopt(parent, made)
end

---@param who string
---@param state kiln.MemoryState
---@param options { content: string|kiln.Memory?, undefined: boolean? }?  Zeros by default.
---Undefined content is for callers that write all of it.
---@return any
function memory.allocate(who, state, options)
   return allocation.make(who, state, function()
      local made, failure, is_out_of_memory =
         native.memory.create(state.context, state, state.placement)
      if not made then
         return nil, failure, is_out_of_memory
      end
      memory.complete(made, state, state.context)
      stream.report_allocation(made, options and options.undefined)
      if options and options.undefined then
         return made
      end
      local filled
      filled, failure, is_out_of_memory = transfer.initialize(made, options and options.content)
      if not filled then
         object.release(made)
         return nil, failure, is_out_of_memory
      end
      return made
   end)
end

---@param self kiln.Memory
---@return kiln.Memory
local function clone(self)
   local state, copy = memory.state(self), {}
   for _, key in ipairs {
      "class",
      "context",
      "type",
      "shape",
      "format",
      "kind",
      "order",
      "data_type",
   } do
      copy[key] = state[key]
   end
   local who = state.class .. ":clone"
   transfer.check_unmapped(who, self)
   return memory.allocate(who, copy, { content = self })
end

-- Kiln's equivalents for members of NumPy's and PyOpenCL's arrays.
local MEMBER_HINTS = {
   buffer = {
      astype = "use algo.convert(buffer, type)",
      copy = "use :clone() for a new buffer, or :copy_from(source)",
      dot = "use algo.dot(a, b)",
      max = "use algo.max(buffer)",
      mean = "use algo.sum(buffer) / #buffer",
      min = "use algo.min(buffer)",
      nbytes = "use #buffer * buffer.type.size",
      ndim = "use #buffer.shape",
      reshape = "use :as(type, width, height)",
      sum = "use algo.sum(buffer)",
      tolist = "use :read()",
      view = "use :as(type)",
   },
}

local function refuse_arithmetic()
   errors.raise(
      'buffers have no arithmetic; use algo.map("float", "a + b", { a = a, b = b }), '
         .. "or # for the number of elements"
   )
end

---@param class "buffer"|"image"
---@param methods table<string, function>
---@param own_fields table<string, kiln.Field>
function memory.define(class, methods, own_fields)
   for name, method in pairs(transfer.methods) do
      methods[name] = method
   end
   methods.clone = clone
   function methods.save(self, ...)
      side_effects.notify "writes a file"
      return require("kiln.formats").save(self, ...)
   end

   local fields = object.plain_fields("context", "type")
   for axis, name in ipairs { "width", "height", "depth" } do
      fields[name] = function(_, state)
         return state.shape[axis] or 1
      end
   end
   function fields.shape(_, state)
      local shape = { table.unpack(state.shape) }
      shapes[shape] = true
      return shape
   end
   for name, field in pairs(own_fields) do
      fields[name] = field
   end

   local function refuse_index()
      errors.raise(
         "%s is on the device and cannot be indexed; use :get(i), :set(i, value) or :read()",
         text.with_article(class)
      )
   end
   local metatable = object.define(class, {
      member_hints = MEMBER_HINTS[class],
      methods = methods,
      fields = fields,
      get_index = refuse_index,
      set_index = refuse_index,
      has_length = true,
      describe = function(self, state)
         local element, maker = state.format or state.type.name, header_structs.maker(state.type)
         return ("%s %s[%s] %s"):format(
            class,
            element,
            text.shape(state.shape),
            maker and ("(private to %s)"):format(maker.call) or transfer.preview(self)
         )
      end,
   })
   if class == "buffer" then
      for _, operator in ipairs { "add", "sub", "mul", "div", "idiv", "mod", "pow", "unm" } do
         metatable["__" .. operator] = refuse_arithmetic
      end
   end
end

return memory
