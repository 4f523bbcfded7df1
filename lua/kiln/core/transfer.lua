-- Reading, writing, copying and filling: the methods that buffers and images share.
local check = require "kiln.core.check"
local errors = require "kiln.core.errors"
local host_arrays = require "kiln.core.host_array"
local native = require "kiln.native"
local object = require "kiln.core.object"
local region = require "kiln.core.region"
local text = require "kiln.core.text"
local types = require "kiln.core.types"
local values = require "kiln.core.values"

local transfer = {}

---@class kiln.TransferRequest
---@field kind "read"|"write"|"copy"|"fill"
---@field place kiln.Region
---@field source kiln.Region?
---@field size integer[]
---@field host string|kiln.HostArray?
---@field queue kiln.Queue?
---@field after kiln.Event|kiln.Event[]?
---@field event boolean|kiln.Event?

---@param extra table<string, string>
---@return table<string, string>
local function options_with(extra)
   local all = { first = "number", count = "number", origin = "table", size = "table" }
   all.queue, all.after, all.event = "queue", "event|table", "boolean"
   for name, kinds in pairs(extra) do
      all[name] = kinds
   end
   return all
end

local OPTIONS = options_with {}
local READ_OPTIONS = options_with { into = "host array" }
local COPY_OPTIONS = options_with { from = "number|table" }

---Options given as a table, or as `first, count`.
---@return table
local function read_options(who, expected, first, count)
   if type(first) == "table" then
      return check.options(who, first, expected)
   end
   return { first = first, count = count }
end

---@param who string
---@param memory kiln.Memory
local function check_unmapped(who, memory)
   if native.memory.is_mapped(memory) then
      errors.raise("%s: the buffer is mapped; close the map first, or use the map itself", who)
   end
end

---@param who string
---@param request kiln.TransferRequest
---@param options table
---@return kiln.Event?
local function submit(who, request, options)
   local memory = request.place.memory
   check_unmapped(who, memory)
   request.queue, request.after, request.event = options.queue, options.after, options.event
   if not options.event and (request.kind == "read" or request.kind == "write") then
      host_arrays.catch_up(options.queue or memory.context)
   end
   local result = errors.check(who, native.transfer.enqueue(request))
   return result ~= true and result or nil
end

---@param who string
---@param size integer
---@return kiln.HostArray # Untyped, and never shown to a script.
local function scratch(who, size)
   return errors.check(who, native.host.allocate(size))
end

---@param who string
---@param held kiln.Type
---@param wanted kiln.Type
---@param remedy string
local function check_same_elements(who, held, wanted, remedy)
   if held.size ~= wanted.size or not native.type.reads_as(held, wanted) then
      errors.raise(
         "%s: cannot move %s into %s; %s",
         who,
         types.label(held),
         types.label(wanted),
         remedy
      )
   end
end

---@param who string
---@param place kiln.Region
---@param options table
---@return string
function transfer.read_bytes(who, place, options)
   if options.event then
      errors.raise("%s: a read that does not wait needs `into`, an array from kiln.staging", who)
   end
   local size = place.count * place.memory.type.size
   local block <close> = scratch(who, size)
   submit(who, { kind = "read", place = place, size = place.size, host = block }, options)
   return native.host.get_bytes(block, 0, size)
end

---@param who string
---@param kind "read"|"write"
---@param memory kiln.Memory
---@param array kiln.HostArray
---@param options table
---@return kiln.Event?
local function exchange_with_array(who, kind, memory, array, options)
   local state = host_arrays.ready(who, array, kind == "read")
   local from, to = memory.type, state.type
   if kind == "write" then
      from, to = to, from
   end
   check_same_elements(who, from, to, "give the host array the same type")
   local place = region.from_options(who, memory, options, kind == "write" and state.count or nil)
   if place.count > state.count then
      errors.raise(
         "%s: the region has %d elements, but the host array only %d",
         who,
         place.count,
         state.count
      )
   end
   state.in_flight = options.event
   return submit(who, { kind = kind, place = place, size = place.size, host = array }, options)
end

---@param who string
---@param place kiln.Region
---@param bytes string
---@param options table
---@return kiln.Event?
function transfer.write_bytes(who, place, bytes, options)
   -- Lua may collect a string while it is in flight; a host block stays until it has arrived.
   local block <close> = options.event and scratch(who, #bytes) or nil
   if block then
      native.host.set_bytes(block, 0, bytes)
   end
   return submit(
      who,
      { kind = "write", place = place, size = place.size, host = block or bytes },
      options
   )
end

---@param self kiln.Memory
---@param method string
---@return string
local function name(self, method)
   return object.state(self).class .. ":" .. method
end

local methods = {}
transfer.methods = methods

function methods.bytes(self, first, count)
   local who = name(self, "bytes")
   local options = read_options(who, OPTIONS, first, count)
   return transfer.read_bytes(who, region.from_options(who, self, options), options)
end

function methods.read(self, first, count)
   local who = name(self, "read")
   local options = read_options(who, READ_OPTIONS, first, count)
   if options.into then
      return exchange_with_array(who, "read", self, options.into, options) or options.into
   end
   local bytes = transfer.read_bytes(who, region.from_options(who, self, options), options)
   return native.type.unpack(self.type, bytes)
end

function methods.write(self, data, first)
   local who = name(self, "write")
   check.kind(who, "the values", data, "table|string|host array")
   local options = read_options(who, OPTIONS, first)
   if type(data) == "userdata" then
      return exchange_with_array(who, "write", self, data --[[@as kiln.HostArray]], options)
   end
   local bytes = host_arrays.to_bytes(who, self.type, data)
   local count = #bytes // self.type.size
   local place = region.from_options(who, self, options, count)
   if place.count ~= count then
      errors.raise(
         "%s: the region has %s, but got %d",
         who,
         text.count(place.count, "element"),
         count
      )
   end
   return transfer.write_bytes(who, place, bytes, options)
end

function methods.get(self, ...)
   local who = name(self, "get")
   local bytes = transfer.read_bytes(who, region.element(who, self, table.pack(...)), {})
   return native.type.unpack(self.type, bytes)[1]
end

function methods.set(self, ...)
   local who, coordinates = name(self, "set"), table.pack(...)
   if coordinates.n < 2 then
      errors.raise("%s: give an index and a value", who)
   end
   local value = coordinates[coordinates.n]
   coordinates.n = coordinates.n - 1
   local place = region.element(who, self, coordinates)
   transfer.write_bytes(who, place, values.pack_one(who, self.type, value), {})
end

local MAX_PATTERN_BYTES = 128

---The shortest pattern that OpenCL can repeat to make `bytes`, if there is one.
---@param bytes string
---@return string?
local function fill_pattern(bytes)
   local size = math.min(#bytes & -#bytes, MAX_PATTERN_BYTES)
   local pattern = bytes:sub(1, size)
   return pattern:rep(#bytes // size) == bytes and pattern or nil
end

---Zeroes new memory. Fails as native calls do, because drivers allocate on first use.
---@param memory kiln.Memory
---@return any done
---@return string? failure
---@return boolean? is_out_of_memory
function transfer.clear(memory)
   local place = region.run("", memory)
   local pattern = fill_pattern(("\0"):rep(memory.type.size))
   return native.transfer.enqueue { kind = "fill", place = place, size = place.size, host = pattern }
end

function methods.fill(self, value, first, count)
   local who = name(self, "fill")
   local options = read_options(who, OPTIONS, first, count)
   local place = region.from_options(who, self, options)
   local bytes = values.pack_fill(who, self.type, value)
   local state, pattern = object.state(self), fill_pattern(bytes)
   local can_repeat = state.class == "image" and not bytes:find "[^\0]"
      or place.flat and pattern and state.offset % #pattern == 0
   if can_repeat then
      return submit(
         who,
         { kind = "fill", place = place, size = place.size, host = pattern },
         options
      )
   end
   return transfer.write_bytes(who, place, bytes:rep(place.count), options)
end

---@param a kiln.Region
---@param b kiln.Region
---@return boolean
local function overlap(a, b)
   local one, other = object.state(a.memory), object.state(b.memory)
   if (one.root or a.memory) ~= (other.root or b.memory) then
      return false
   elseif a.flat and b.flat then
      local size = one.type.size
      local gap = one.offset + a.origin[1] * size - other.offset - b.origin[1] * size
      return math.abs(gap) < a.count * size
   end
   return true -- Boxes may interleave, and drivers disagree about which of those they allow.
end

---The part of `source` that fills `place`.
---@param who string
---@param source kiln.Memory
---@param from integer|integer[]?
---@param place kiln.Region
---@return kiln.Region
local function source_region(who, source, from, place)
   local is_same_rank = #source.shape == #place.size and not place.flat
   if type(from) == "table" or not from and is_same_rank and #source ~= place.count then
      return region.box(who, source, from --[[@as integer[]?]], place.size)
   end
   return region.run(who, source, from, place.count)
end

---Copies by way of a new buffer, for the pairs of regions that OpenCL has no one call for.
---@return kiln.Event?
local function copy_indirectly(who, place, source, options)
   local between <close> = place.memory.context:buffer(source.memory.type, place.count)
   local run = region.run(who, between)
   local first_leg <close> = submit(
      who,
      { kind = "copy", place = run, source = source, size = source.size },
      { queue = options.queue, after = options.after, event = true }
   )
   return submit(
      who,
      { kind = "copy", place = place, source = run, size = place.size },
      { queue = options.queue, after = first_leg, event = options.event }
   )
end

function methods.copy_from(self, source, options)
   local who = name(self, "copy_from")
   check.kind(who, "the source", source, "buffer|image")
   options = check.options(who, options, COPY_OPTIONS)
   if source.context ~= self.context then
      errors.raise("%s: the source belongs to another context; use write(source:bytes())", who)
   end
   check_same_elements(
      who,
      source.type,
      self.type,
      "reinterpret a buffer with :as, or convert in a kernel"
   )
   check_unmapped(who, source)
   local available = #source - (math.type(options.from) and options.from or 0)
   local place = region.from_options(who, self, options, math.max(available, 0))
   local from = source_region(who, source, options.from, place)

   local to_state, from_state = object.state(self), object.state(source)
   local is_direct = place.flat
      or from.flat
      or to_state.format == from_state.format and text.shape(place.size) == text.shape(from.size)
   if place.count > 0 and (overlap(place, from) or not is_direct) then
      return copy_indirectly(who, place, from, options)
   end
   local size = place.flat and from.size or place.size
   return submit(who, { kind = "copy", place = place, source = from, size = size }, options)
end

local PREVIEW_COUNT = 8

---The first few elements, for `tostring`.
---@param memory kiln.Memory
---@return string
function transfer.preview(memory)
   if native.memory.is_mapped(memory) then
      return "(mapped)"
   end
   local parts = {}
   local count = math.min(#memory, memory.type.lanes == 1 and PREVIEW_COUNT or PREVIEW_COUNT // 2)
   for i = 1, count do
      parts[i] = values.format(memory.type, methods.get(memory, i - 1))
   end
   parts[#parts + 1] = #memory > count and "..." or nil
   return "{" .. table.concat(parts, ", ") .. "}"
end

return transfer
