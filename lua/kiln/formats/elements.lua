-- Converts elements between a file's layout and the device's, scalar by scalar.
local check = require "kiln.util.check"
local columns = require "kiln.cl.columns"
local errors = require "kiln.util.errors"
local host_arrays = require "kiln.cl.host_array"
local native = require "kiln.native"
local staged_transfer = require "kiln.formats.staged_transfer"
local types = require "kiln.cl.types"
local values = require "kiln.cl.values"

local elements = {}

elements.MAX_SCALARS = 1 << 16

---Converted at a time: small enough to stay in the cache.
elements.batch_bytes = 256 << 10

---@class kiln.Slot: kiln.Column
---@field swapped boolean?  It has the other byte order.

---@class kiln.ElementLayout
---@field [integer] kiln.Slot
---@field size integer

---@class kiln.Move
---@field label string
---@field from_scalar string
---@field from_offset integer
---@field to_scalar string
---@field to_offset integer
---@field swapped boolean?

---@class kiln.Plan
---@field [integer] kiln.Move
---@field from_size integer
---@field to_size integer
---@field pads boolean  The target has bytes that no move writes.
---@field is_copy boolean
---@field flat kiln.Plan?  For each scalar, if both sides are runs of one type. It is much faster.

---@param who string
---@param type kiln.Type
---@return kiln.ElementLayout
function elements.layout(who, type)
   local layout = columns.of(type, elements.MAX_SCALARS + 1, true) --[[@as kiln.ElementLayout]]
   if #layout > elements.MAX_SCALARS then
      errors.raise("%s: %s has more than %d numbers; use a raw file", who, type.name, #layout - 1)
   end
   layout.size = type.size
   return layout
end

---The same scalars side by side, with no padding.
---@param layout kiln.ElementLayout
---@param scalar string?  To use in place of each slot's own.
---@param swapped boolean?
---@return kiln.ElementLayout
function elements.packed(layout, scalar, swapped)
   local packed = { size = 0 }
   for i, slot in ipairs(layout) do
      packed[i] = {
         label = slot.label,
         scalar = scalar or slot.scalar,
         offset = packed.size,
         swapped = swapped,
      }
      packed.size = packed.size + types.scalar_size(packed[i].scalar)
   end
   return packed
end

---@param layout kiln.ElementLayout
---@return kiln.ElementLayout? # That of one scalar, if it is a run of several alike.
local function repeated_scalar(layout)
   local first, size = layout[1], layout.size // math.max(#layout, 1)
   for i, slot in ipairs(layout) do
      local is_alike = slot.scalar == first.scalar and slot.swapped == first.swapped
      if not is_alike or slot.offset ~= (i - 1) * size then
         return nil
      end
   end
   local is_run = #layout > 1 and layout.size == #layout * types.scalar_size(first.scalar)
   return is_run and { first, size = size } or nil
end

---Pairs the slots of two layouts in order.
---@param from kiln.ElementLayout
---@param to kiln.ElementLayout
---@return kiln.Plan
function elements.plan(from, to)
   local plan = { from_size = from.size, to_size = to.size, is_copy = from.size == to.size }
   plan.pads = elements.packed(to).size ~= to.size
   for i, target in ipairs(to) do
      local source = from[i]
      plan[i] = {
         label = target.label,
         from_scalar = source.scalar,
         from_offset = source.offset,
         to_scalar = target.scalar,
         to_offset = target.offset,
         swapped = source.swapped,
      }
      if source.scalar ~= target.scalar or source.offset ~= target.offset or source.swapped then
         plan.is_copy = false
      end
   end
   local from_scalar, to_scalar = repeated_scalar(from), repeated_scalar(to)
   plan.flat = #from == #to and from_scalar and to_scalar and elements.plan(from_scalar, to_scalar)
      or nil
   return plan
end

---@param who string
---@param shape any  The option of that name.
---@return integer[]
function elements.check_shape(who, shape)
   return check.shape(who, 0, table.unpack(shape, 1, math.min(#shape, 4)))
end

---@param who string
---@param move kiln.Move
---@param code string
---@param index integer
---@param element string  Its bytes in the file.
local function refuse_number(who, move, code, index, element)
   local held = types.vector(move.from_scalar, 1)
   local bytes = element:sub(move.from_offset + 1, move.from_offset + held.size)
   local value = native.type.unpack(held, move.swapped and bytes:reverse() or bytes)[1]
   errors.raise(
      "%s: element %d%s is %s, which %s %s; load it as %s",
      who,
      index,
      move.label:find "^[%a_]" and "." .. move.label or move.label,
      values.format(held, value),
      code == "not_whole" and "is not a whole number, so it does not fit in" or "does not fit in",
      move.to_scalar,
      move.from_scalar
   )
end

---@param plan kiln.Plan
---@return integer
local function batch_length(plan)
   return math.max(elements.batch_bytes // math.max(plan.from_size, plan.to_size), 1)
end

---Reads the elements that start at `position` in the file.
---@param input kiln.Input
---@param position integer
---@param plan kiln.Plan
---@return kiln.PieceHandler
local function reader(input, position, plan)
   local who, size = input.who, plan.from_size
   local function read(array, first, count)
      errors.check(
         who,
         input.reader.read_into(input.file, position + first * size, count * size, array)
      )
   end
   return plan.is_copy and read
      or function(array, first, total)
         local length = math.min(batch_length(plan), total)
         local stored <close> = host_arrays.scratch(who, length * size)
         for done = 0, total - 1, length do
            local count = math.min(length, total - done)
            read(stored, first + done, count)
            if
               not plan.flat
               or native.repack.convert(plan.flat, stored, 0, array, done * #plan, count * #plan)
            then
               local move, code, index = native.repack.convert(plan, stored, 0, array, done, count)
               if move then
                  local element = native.host.get_bytes(stored, index * size, size)
                  refuse_number(who, move, code, first + done + index, element)
               end
            end
         end
      end
end

---@param input kiln.Input
---@param position integer
---@param plan kiln.Plan
---@param state kiln.MemoryState
---@return kiln.Memory
function elements.load(input, position, plan, state)
   return staged_transfer.load(input.who, state, 1, reader(input, position, plan))
end

---@class kiln.Transposition
---@field [integer] { length: integer, stride: integer }  The file's axes, fastest first.
---@field item_size integer

---Loads an array in Fortran order. Each part of the file lands all over the buffer, so it is mapped.
---@param input kiln.Input
---@param position integer
---@param plan kiln.Plan  For one item.
---@param state kiln.MemoryState
---@param axes kiln.Transposition
---@return kiln.Memory
function elements.load_transposed(input, position, plan, state, axes)
   local who, read, total = input.who, reader(input, position, plan), 1
   for _, axis in ipairs(axes) do
      total = total * axis.length
   end
   local pads = state.type.lanes == 3
   return staged_transfer.create(who, state, not pads, function(made)
      local mode = pads and "read_write" or "overwrite"
      local target <close> = host_arrays.map(who, made --[[@as kiln.Buffer]], mode)
      local length = math.min(16 * batch_length(plan), total)
      local items <close> = host_arrays.scratch(who, length * plan.to_size)
      for first = 0, total - 1, length do
         local count = math.min(length, total - first)
         read(items, first, count)
         native.repack.transpose(axes, items, target, first, count)
      end
   end)
end

---@param output kiln.OutputFile
---@param source kiln.Memory
---@param plan kiln.Plan?  Nil for the bytes as they are.
function elements.save(output, source, plan)
   local who = output.who
   staged_transfer.save(who, source, 1, function(array, _, total)
      if not plan or plan.is_copy then
         errors.check(who, native.file.append(output.file, array, total * source.type.size))
         return
      end
      local length = math.min(batch_length(plan), total)
      local stored <close> = host_arrays.scratch(who, length * plan.to_size)
      for done = 0, total - 1, length do
         local count = math.min(length, total - done)
         native.repack.convert(plan, array, done, stored, 0, count)
         errors.check(who, native.file.append(output.file, stored, count * plan.to_size))
      end
   end)
end

return elements
