-- Finds NaNs and infinities in memory, on the device.
local buffers = require "kiln.cl.buffer"
local columns = require "kiln.cl.columns"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local object = require "kiln.cl.object"
local programs = require "kiln.cl.program"
local types = require "kiln.cl.types"

local nans = {}

local BLOCK, NONE = 64, 0xFFFFFFFF
local EXPONENT_MASKS = { half = 0x7C00, float = 0x7F80, double = 0x7FF0 } -- Of the top two bytes.

---Consecutive floating-point numbers in an element.
---@class kiln.NumberRun
---@field offset integer
---@field scalar string
---@field count integer
---@field label fun(index: integer): string  From 0: what follows the element in a kernel.

---@param runs kiln.NumberRun[]
---@param type kiln.Type
---@param offset integer
---@param path string
local function add_runs(runs, type, offset, path)
   local state = types.state(type)
   local element = state.element and types.state(state.element)
   if state.fields then
      for _, field in ipairs(state.fields) do
         if not field.optional then -- A union's float may be another member's harmless bits.
            add_runs(runs, field.type, offset + field.offset, path .. "." .. field.name)
         end
      end
   elseif element and not (element.scalar and element.count == 1) then
      for i = 0, state.count - 1 do
         add_runs(runs, state.element, offset + i * element.size, ("%s[%d]"):format(path, i))
      end
   elseif EXPONENT_MASKS[(element or state).scalar] then
      runs[#runs + 1] = {
         offset = offset,
         scalar = (element or state).scalar,
         count = state.count,
         label = function(i)
            local lane = columns.lane_name(i, state.count)
            return element and ("%s[%d]"):format(path, i)
               or state.count > 1 and path .. "." .. lane
               or path
         end,
      }
   end
end

---@class kiln.NanPlan
---@field runs kiln.NumberRun[]
---@field table kiln.Buffer?
---@field masks integer[]  For `suspect`: a low and a high half, a float, and a double's high word.
---@field alignment integer?  In bytes, that `suspect` needs. Nil if a field is misaligned.

---@param context kiln.Context
---@param type kiln.Type
---@return kiln.NanPlan
local function plan_for(context, type)
   local state = object.state(context)
   state.nan_plans = state.nan_plans or {}
   if not state.nan_plans[type] then
      local runs, rows, masks = {}, {}, { NONE, NONE, NONE, NONE }
      local alignment = 4 ---@type integer?
      add_runs(runs, type, 0, "")
      for i, run in ipairs(runs) do
         local size, mask = types.scalar_size(run.scalar), EXPONENT_MASKS[run.scalar]
         rows[i] = { run.offset, size, run.count, mask }
         masks[size == 8 and 4 or size == 4 and 3 or 2] = mask << 16
         masks[1] = size == 2 and mask or masks[1]
         local is_aligned = (run.offset | type.size) % size == 0
         alignment = is_aligned and alignment and math.max(alignment, size) or nil
      end
      state.nan_plans[type] = {
         runs = runs,
         table = rows[1] and buffers.new(context, "uint4", rows),
         masks = masks,
         alignment = alignment,
      }
   end
   return state.nan_plans[type]
end

---@param bytes string  Whole elements.
---@param type kiln.Type
---@param runs kiln.NumberRun[]
---@param skips_infinity boolean?
---@return integer? index
---@return string? label
---@return number? value
local function search(bytes, type, runs, skips_infinity)
   for index = 0, #bytes // type.size - 1 do
      for _, run in ipairs(runs) do
         local scalar, start = types.vector(run.scalar, 1), index * type.size + run.offset
         local numbers = bytes:sub(start + 1, start + run.count * scalar.size)
         for i, value in ipairs(native.type.unpack(scalar, numbers)) do
            if value ~= value or not skips_infinity and value - value ~= 0 then
               return index, run.label(i - 1), value
            end
         end
      end
   end
end

---@param context kiln.Context
---@param type kiln.Type
---@return boolean # Whether it has floating-point numbers.
function nans.is_possible(context, type)
   return plan_for(context, type).table ~= nil
end

---@alias kiln.NanFinder { program: kiln.Program, width: integer, result: kiln.Buffer, is_zero: boolean? }

---@param context kiln.Context
---@return kiln.NanFinder
local function finder_for(context)
   local state, width = object.state(context), context.device.type == "gpu" and 4 or 16
   state.nan_finder = state.nan_finder
      or {
         program = programs.builtin(context, "nans.cl", { BLOCK = BLOCK, WIDTH = width }),
         width = width,
         result = buffers.new(context, "uint", 1),
      }
   return state.nan_finder
end

---@param bytes kiln.Buffer
---@param offset integer
---@param size integer
---@param plan kiln.NanPlan
---@return boolean # False if it is not sure.
local function is_finite(bytes, offset, size, plan)
   local finder = finder_for(bytes.context)
   if not plan.alignment or (offset | size) % plan.alignment ~= 0 or size < 4 * finder.width then
      return false
   elseif not finder.is_zero then
      finder.result:fill(0)
   end
   local suspect, items = finder.program.suspect, (size // 4 - 1) // finder.width + 1
   local range = { items, group = math.min(256, suspect.work_group_size), pad = true }
   finder.is_zero = false
   suspect(range, bytes, offset // 4, size // 4, plan.masks, finder.result)
   finder.is_zero = finder.result:get(0) == 0
   return finder.is_zero
end

---The first number of `memory` that is not finite. Waits for the device.
---@param memory kiln.Memory
---@param type kiln.Type  As the kernel sees the elements.
---@param skips_infinity boolean?
---@return integer? index
---@return string? label
---@return number? value
function nans.find(memory, type, skips_infinity)
   local context, state = memory.context, object.state(memory)
   local plan, count = plan_for(context, type), #memory * memory.type.size // type.size
   if not plan.table or count == 0 then
      return nil
   end
   local pixels <close> = state.class == "image" and buffers.new(context, type, count) or nil
   if pixels then
      pixels:copy_from(memory)
   end
   -- A view is read through its root, or it might have to be copied.
   local bytes <close> = (pixels or memories.root(memory)):as "uchar"
   if is_finite(bytes, state.offset, count * type.size, plan) then
      return nil
   end
   local finder = finder_for(context)
   local find, result = finder.program.find, finder.result
   finder.is_zero = false
   local range = { count, group = math.min(BLOCK, find.work_group_size), pad = true }
   result:fill(NONE)
   find(
      range,
      bytes,
      state.offset,
      count,
      type.size,
      plan.table,
      #plan.runs,
      skips_infinity and 1 or 0,
      result
   )
   local block = result:get(0)
   if block ~= NONE then
      local first = block * BLOCK
      local size = math.min(BLOCK, count - first) * type.size
      local index, label, value = search(
         bytes:bytes(state.offset + first * type.size, size),
         type,
         plan.runs,
         skips_infinity
      )
      return index and first + index, label, value
   end
end

return nans
