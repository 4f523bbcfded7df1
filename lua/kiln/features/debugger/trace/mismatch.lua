-- Compares what a replay has just written with what the real launch left there.
local columns = require "kiln.cl.columns"
local elements = require "kiln.cl.elements"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local tolerances = require "kiln.capture.tolerance"
local types = require "kiln.cl.types"
local values = require "kiln.features.debugger.trace.values"

local mismatch = {}

local MAX_ELEMENTS, MAX_COLUMNS = 64, 1024

---@param bytes string
---@param at integer
---@param scalar string
---@return number
local function number_at(bytes, at, scalar)
   local type = types.vector(scalar, 1)
   return native.type.unpack(type, bytes:sub(at + 1, at + type.size))[1]
end

---@param a number
---@param b number
---@return boolean
local function agree(a, b)
   if a == b or a ~= a and b ~= b or math.type(a) == "integer" then
      return a == b or a ~= a
   end
   return math.abs(a - b) <= tolerances.DEFAULT.relative * math.min(math.abs(a), math.abs(b))
end

---@param replay kiln.TraceReplay
---@param store kiln.TraceEvent
---@return string?
local function compare_store(replay, store)
   local object = replay.program.objects[store.object]
   local memory = replay.launch.arguments[object.position]
   local size, unit =
      memory.type.size, memories.state(memory).class == "image" and memory.type.size or 1
   local first, after = store.offset * unit, (store.offset + store.size) * unit
   local index = first // size
   local count = math.min((after + size - 1) // size, #memory, index + MAX_ELEMENTS) - index
   local function read(capture)
      return elements.read(capture.launches[1].arguments[object.position], index, count)
   end
   local replayed, real = read(replay.copy), read(replay.real)
   -- Other work-items may have stored the other lanes.
   local before = store.site.is_partial and read(replay.capture)
   for at = 0, replayed ~= real and (count - 1) * size or -1, size do
      for _, column in ipairs(columns.of(memory.type, MAX_COLUMNS)) do
         local start, width = index * size + at + column.offset, types.scalar_size(column.scalar)
         local a = number_at(replayed, at + column.offset, column.scalar)
         local b = number_at(real, at + column.offset, column.scalar)
         local is_stored = start >= first
            and start + width <= after
            and not (before and agree(a, number_at(before, at + column.offset, column.scalar)))
         if is_stored and not agree(a, b) then
            return ("it leaves %s in %s, where the real launch left %s"):format(
               elements.format(column.scalar, a),
               values.name_place(object, start // unit, width, memory.shape),
               elements.format(column.scalar, b)
            )
         end
      end
   end
end

---Atomic functions are left out, since the work-items that a replay skips have their share in those.
---@param replay kiln.TraceReplay
---@param events kiln.Events  Of its last run, which has finished.
---@return string?
function mismatch.find(replay, events)
   local is_compared = {}
   for _, store in ipairs(replay.real and events:outputs() or {}) do
      local key = ("%d %d %d"):format(store.object, store.offset, store.size)
      local found = not is_compared[key]
         and store.size > 0
         and not (store.site.name or ""):find "^atom"
         and compare_store(replay, store)
      if found then
         return ("this replay differs from the real launch: %s. "):format(found)
            .. "The cause may be a data race, which `kiln check` finds, the order of atomics, or rounding"
      end
      is_compared[key] = true
   end
end

return mismatch
