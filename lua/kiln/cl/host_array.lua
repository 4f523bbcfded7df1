-- Typed arrays in host memory: a mapped buffer, or pinned staging for fast transfers.
local check = require "kiln.util.check"
local element_proxy = require "kiln.cl.element_proxy"
local errors = require "kiln.util.errors"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local region = require "kiln.cl.region"
local stream = require "kiln.cl.stream"
local text = require "kiln.util.text"
local values = require "kiln.cl.values"

local host_arrays = {}

---@class kiln.HostArrayState
---@field type kiln.Type
---@field count integer
---@field context kiln.Context
---@field read_only boolean
---@field in_flight boolean?  A non-blocking transfer may still be using it.
---@field mapping kiln.MapRecord?  The record that observers got when it was mapped.
---@field tokens table<integer, table>?  By index: identifies an element until it is overwritten.

---@type fun(array: kiln.HostArray): kiln.HostArrayState
local state_of = object.state

---Waits for the device while the window keeps running. Call it before a call that would block in C.
---@param context kiln.Context|kiln.Queue
function host_arrays.wait_for_device(context)
   if native.hooks.has_idle() then
      native.context.finish(context)
   end
end

---Runs a map or an unmap alone on the device, and tells observers how long it took.
---@generic T
---@param kind "map"|"unmap"
---@param mapping { who: string, memory: kiln.Buffer, mode: string }
---@param action fun(): T?
---@return T
---@return kiln.MapRecord
local function observed(kind, mapping, action)
   local memory = mapping.memory
   local record = { kind = kind, who = mapping.who, memory = memory, mode = mapping.mode }
   native.context.finish(memory.context)
   record.bytes, record.started = #memory * memory.type.size, native.system.now()
   local result = action()
   native.context.finish(memory.context)
   record.seconds = native.system.now() - record.started
   record.array = result
   stream.report_map(record)
   record.array = nil
   return result, record
end

---@param who string
---@param buffer kiln.Buffer
---@param mode "read"|"read_write"|"overwrite"
---@return kiln.HostArray
function host_arrays.map(who, buffer, mode)
   if mode ~= "read" then
      stream.notify_write(buffer)
   end
   host_arrays.wait_for_device(buffer.context)
   local function map()
      return errors.check(who, native.host.map(buffer, mode))
   end
   local array, mapping
   -- A staging array stays mapped for life: its map moves nothing that a script can see.
   if stream.wants_maps() and object.state(buffer).placement ~= "pinned" then
      array, mapping = observed("map", { who = who, memory = buffer, mode = mode }, map)
   else
      array = map()
   end
   local state = state_of(array)
   state.type, state.count, state.context = buffer.type, #buffer, buffer.context
   state.read_only, state.mapping = mode == "read", mapping
   return object.adopt(buffer, array)
end

---Plain host memory of undefined content, for Kiln's own transfers.
---@param who string
---@param size integer  In bytes.
---@return kiln.HostArray
function host_arrays.scratch(who, size)
   return errors.check(who, native.host.allocate(size))
end

---Checks that an array may be accessed, waits for its transfers, and returns its state.
---@param who string
---@param array kiln.HostArray
---@param will_change boolean
---@return kiln.HostArrayState
function host_arrays.ready(who, array, will_change)
   local state = state_of(array)
   if will_change and state.read_only then
      errors.raise(
         '%s: the buffer is mapped for reading; map it with "read_write" to change it',
         who
      )
   elseif state.in_flight then
      state.in_flight = false
      host_arrays.wait_for_device(state.context)
   end
   return state
end

---Bytes for elements of `type`, from a sequence or a string.
---@param who string
---@param type kiln.Type
---@param data table|string
---@return string
function host_arrays.to_bytes(who, type, data)
   if _G.type(data) == "table" then
      return values.pack(who, type, data --[[@as table]])
   elseif #data % type.size ~= 0 then
      errors.raise(
         "%s: the string has %s, which is not a multiple of the %s that one %s takes",
         who,
         text.count(#data, "byte"),
         text.count(type.size, "byte"),
         type.name
      )
   end
   return data --[[@as string]]
end

local methods = {}

---@return string
local function read_bytes(who, self, first, count)
   local state = host_arrays.ready(who, self, false)
   first, count = region.check_run(who, "array", state.count, first, count)
   return native.host.get_bytes(self, first * state.type.size, count * state.type.size)
end

function methods.bytes(self, first, count)
   return read_bytes("host array:bytes", self, first, count)
end

function methods.read(self, first, count)
   return native.type.unpack(self.type, read_bytes("host array:read", self, first, count))
end

function methods.write(self, data, first)
   local who = "host array:write"
   check.kind(who, "the values", data, "table|string")
   local state = host_arrays.ready(who, self, true)
   local bytes = host_arrays.to_bytes(who, state.type, data)
   first = region.check_run(who, "array", state.count, first, #bytes // state.type.size)
   native.host.set_bytes(self, first * state.type.size, bytes)
end

function methods.get(self, index)
   local who = "host array:get"
   index = region.check_index(who, "array", #self, index)
   return native.type.unpack(self.type, read_bytes(who, self, index, 1))[1]
end

function methods.set(self, index, value)
   local who = "host array:set"
   local state = host_arrays.ready(who, self, true)
   index = region.check_index(who, "array", state.count, index)
   native.host.set_bytes(self, index * state.type.size, values.pack_one(who, state.type, value))
   if state.tokens then
      state.tokens[index] = nil
   end
end

local WEAK_VALUES = { __mode = "v" }

---As in a Lua table, an element that has been replaced is no longer part of the array, and a store
---to it changes only itself. The same holds once the array is released.
---@param self kiln.HostArray
---@param index integer
---@param value table  The element.
---@return table
local function make_proxy(self, index, value)
   local state = state_of(self)
   state.tokens = state.tokens or setmetatable({}, WEAK_VALUES)
   local token = state.tokens[index] or {}
   state.tokens[index] = token
   return element_proxy.new(state.type, value, function(offset, bytes)
      if state.tokens[index] == token and object.is_live(self) then
         host_arrays.ready("host array", self, true)
         native.host.set_bytes(self, index * state.type.size + offset, bytes)
      end
   end)
end

local metatable = object.define("host array", {
   methods = methods,
   fields = object.plain_fields "type",
   get_index = function(self, index)
      local value = methods.get(self, index)
      return type(value) == "table" and make_proxy(self, index, value) or value
   end,
   set_index = methods.set,
   before_release = function(self, state)
      if state.mapping and object.is_live(self) and stream.wants_maps() then
         observed("unmap", state.mapping, function()
            object.release(self)
         end)
      end
   end,
   has_length = true,
   describe = function(_, state)
      return ("host array %s[%d]"):format(state.type.name, state.count)
   end,
})
metatable.__index, metatable.__newindex =
   native.host.indexers(metatable.__index, make_proxy, metatable.__newindex)

return host_arrays
