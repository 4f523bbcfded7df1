-- The built-in reductions. kernels/algo/reduce.cl reduces a buffer to one vector, whose lanes are
-- combined here. `algo.reduce` must keep the order of the elements, so it is implemented with the
-- scans.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local formulas = require "kiln.algo.formula"
local memories = require "kiln.cl.memory"
local types = require "kiln.cl.types"

local reduce = {}

local GROUPS_PER_UNIT = 8
local CPU_WIDTH, GPU_WIDTH = 16, 4
local MIN_ITERATIONS, LONE_ITERATIONS = 4, 32 -- The most for which one group beats two launches.
local MAX_ITERATIONS = 2048 -- The rounding errors are themselves summed in floats, so keep runs short.
local LOCAL_BYTES = 16384
local SLOT_BYTES = 8 -- For each lane of a value, and again of an extra.

local OPTIONS = { header = "string" }

---The macros of each reduction, by the name of its call.
local KINDS = {
   ["algo.sum"] = {},
   ["algo.dot"] = { PRODUCTS = true },
   ["algo.min"] = { BEFORE = "<" },
   ["algo.max"] = { BEFORE = ">" },
   ["algo.argmin"] = { BEFORE = "<", INDEXED = true },
   ["algo.argmax"] = { BEFORE = ">", INDEXED = true },
}

---@class kiln.ReductionPlan
---@field program kiln.Program
---@field scalar string
---@field is_float boolean
---@field lanes integer  Of an element.
---@field padded_lanes integer  The same, but 4 for 3.
---@field width integer
---@field group integer
---@field before "<"|">"|nil
---@field partial kiln.Type  The result of one work-group: `values` and `extras`.

---@param scalar string
---@param before "<"|">"|nil
---@return string # The identity element of the reduction.
local function neutral(scalar, before)
   if not before or before == ">" and scalar:find "^u" then
      return "0"
   elseif arguments.is_float(scalar) then
      return "NAN"
   end
   return scalar:upper():gsub("SHORT", "SHRT") .. (before == "<" and "_MAX" or "_MIN")
end

---@param call kiln.AlgoCall
---@param type kiln.Type
---@param formula kiln.Formula?
---@return kiln.ReductionPlan
local function make_plan(call, type, formula)
   local kind = KINDS[call.who]
   local scalar, padded_lanes = arguments.numbers(call.who, "the buffer", call.context, type)
   local is_float = arguments.is_float(scalar)
   local size = types.scalar_size(scalar)
   local width = call.is_gpu and math.max(size < 4 and 2 * GPU_WIDTH or GPU_WIDTH, padded_lanes)
      or CPU_WIDTH
   local slot = SLOT_BYTES * width
   local group = call.is_gpu and math.min(call.group, LOCAL_BYTES // (2 * slot)) or 1
   local value = (kind.BEFORE or is_float) and scalar or "long"
   local extra = is_float and not kind.BEFORE and scalar or "long"
   local defines = {
      KILN_SCALAR = scalar,
      KILN_WIDTH = width,
      KILN_GROUP = group,
      KILN_NEUTRAL = neutral(scalar, kind.BEFORE),
      KILN_IS_FLOAT = is_float,
      KILN_TOTAL = size < 4 and not kind.PRODUCTS and "int" or "ulong",
      KILN_PRODUCTS = kind.PRODUCTS,
      KILN_BEFORE = kind.BEFORE,
      KILN_INDEXED = kind.INDEXED,
      KILN_ELEMENT = formula and type.name,
   }
   return {
      program = formula and formulas.build(call, formula, "reduce.cl", defines)
         or call:program("reduce.cl", defines),
      scalar = scalar,
      is_float = is_float,
      before = kind.BEFORE,
      lanes = type.lanes,
      padded_lanes = padded_lanes,
      width = width,
      group = group,
      partial = types.struct("Partial", 2 * slot, {
         { name = "values", offset = 0, type = types.vector(value, width) },
         { name = "extras", offset = slot, type = types.vector(extra, width) },
      }),
   }
end

---@param call kiln.AlgoCall
---@param vectors integer
---@param group integer
---@return integer # Vectors for each work-item.
local function choose_iterations(call, vectors, group)
   if not call.is_gpu then
      return MAX_ITERATIONS
   elseif vectors <= group * LONE_ITERATIONS then
      return LONE_ITERATIONS
   end
   local iterations = Call.ceil_div(vectors, group * call.units * GROUPS_PER_UNIT)
   return math.min(math.max(iterations, MIN_ITERATIONS), MAX_ITERATIONS)
end

---@param call kiln.AlgoCall
---@param plan kiln.ReductionPlan
---@param length integer
---@param ... any  The kernel's inputs.
---@return kiln.ReductionPlan
---@return number[] values  One for each lane.
---@return number[] extras
local function run(call, plan, length, ...)
   local count, group = length * plan.padded_lanes, plan.group
   local iterations = choose_iterations(call, count // plan.width, group)
   local groups = math.max(Call.ceil_div(count // plan.width, iterations * group), 1)
   local partials = call:scratch(plan.partial, groups)
   plan.program.reduce_numbers(Call.groups(groups, group), partials, count, iterations, ...)
   if groups > 1 then
      plan.program.reduce_partials(Call.groups(1, group), partials, groups)
   end
   local partial = call:fetch(partials, 0)
   return plan, partial.values, partial.extras
end

---@param call kiln.AlgoCall
---@param x kiln.Buffer
---@param y kiln.Buffer?
---@return kiln.ReductionPlan
---@return number[] values
---@return number[] extras
local function run_on_buffers(call, x, y)
   local state = memories.state(x)
   local plan = call:cached(call.who, state.type, make_plan, call, state.type)
   x = call:input(x)
   return run(call, plan, state.count, x, y and call:input(y) or x)
end

---@param plan kiln.ReductionPlan
---@param values number[]
---@param errors number[]
---@param lane integer  Of an element.
---@return number
local function add_lanes(plan, values, errors, lane)
   local sum, correction = 0, 0
   for at = lane, plan.width, plan.padded_lanes do
      local rounded = sum + values[at]
      if plan.is_float then -- Two-sum, as in the kernel.
         local arrived = rounded - sum
         correction = correction + (sum - (rounded - arrived)) + (values[at] - arrived) + errors[at]
      end
      sum = rounded
   end
   -- The correction is NaN if the sum is infinite.
   return correction == correction and sum + correction or sum
end

---A number for a scalar, and a sequence for a vector.
---@param fold fun(plan: kiln.ReductionPlan, values: number[], extras: number[], lane: integer): number
---@param plan kiln.ReductionPlan
---@param values number[]
---@param extras number[]
---@return any
local function by_lane(fold, plan, values, extras)
   if plan.lanes == 1 then
      return fold(plan, values, extras, 1)
   end
   local results = {}
   for lane = 1, plan.lanes do
      results[lane] = fold(plan, values, extras, lane)
   end
   return results
end

---@param who string
---@param what string
---@param buffer any
---@return kiln.AlgoCall
local function begin(who, what, buffer)
   return Call.begin(who, arguments.buffer(who, what, buffer).context)
end

---Reduces a buffer, or an expression over buffers.
---@param who string
---@return integer length
---@return kiln.ReductionPlan
---@return number[] values
---@return number[] extras
local function run_on_source(who, source, named, options)
   local is_indexed = KINDS[who].INDEXED
   if type(source) ~= "string" then
      local call <close> = begin(who, "the buffer", source)
      if named ~= nil or options ~= nil then
         call:raise 'inputs need an expression in place of the buffer, as in ("x * y", { x = a, y = b })'
      elseif is_indexed then
         arguments.element(who, "the buffer", source, arguments.SCALARS)
      end
      return #source, run_on_buffers(call, source)
   end
   local first = formulas.first_buffer(who, named, "name one in the inputs")
   local header = check.options(who, options, OPTIONS).header
   local call <close> = Call.begin(who, first.context)
   local formula, type = formulas.find_untyped(call, source, named, header, #first)
   if is_indexed and type.lanes > 1 then
      call:raise("the expression must give a number, but gives %s; pick one with .x", type.name)
   end
   local node = call:descend(call:descend(nil, who, formula), "of", type)
   local plan = call:plan(node, make_plan, call, type, formula)
   return #first, run(call, plan, #first, formulas.arguments(call, formula, named))
end

function reduce.sum(source, named, options)
   local _, plan, values, errors = run_on_source("algo.sum", source, named, options)
   return by_lane(add_lanes, plan, values, errors)
end

function reduce.dot(x, y)
   local call <close> = begin("algo.dot", "the first buffer", x)
   arguments.buffer(call.who, "the second buffer", y, call.context)
   arguments.same_type(call.who, "the second buffer", y, "the first", x.type)
   arguments.same_length(call.who, "the second buffer", y, "the first", #x)
   local plan, values, errors = run_on_buffers(call, x, y)
   local sum = 0
   for lane = 1, plan.lanes do
      sum = sum + add_lanes(plan, values, errors, lane)
   end
   return sum
end

---Whether `a` is more extreme than `b`. NaN always loses.
---@param plan kiln.ReductionPlan
---@param a number
---@param b number
---@return boolean
local function is_more_extreme(plan, a, b)
   if a ~= a or b ~= b then
      return a == a
   elseif plan.before == ">" then
      a, b = b, a
   end
   if plan.scalar == "ulong" then
      return math.ult(a, b)
   end
   return a < b
end

---@param plan kiln.ReductionPlan
---@param values number[]
---@param indices integer[]
---@param lane integer  Of an element.
---@return number value
---@return integer index
local function pick_lane(plan, values, indices, lane)
   local best = lane
   for at = lane + plan.padded_lanes, plan.width, plan.padded_lanes do
      local is_earlier_tie = values[at] == values[best] and indices[at] < indices[best]
      best = (is_earlier_tie or is_more_extreme(plan, values[at], values[best])) and at or best
   end
   return values[best], indices[best]
end

for _, name in ipairs { "min", "max" } do
   local who, indexed = "algo." .. name, "algo.arg" .. name

   reduce[name] = function(source, named, options)
      local length, plan, values, indices = run_on_source(who, source, named, options)
      return length > 0 and by_lane(pick_lane, plan, values, indices) or nil
   end

   reduce["arg" .. name] = function(source, named, options)
      local length, plan, values, indices = run_on_source(indexed, source, named, options)
      local value, index = pick_lane(plan, values, indices, 1)
      if length == 0 or value ~= value then
         return nil
      end
      return index, value
   end
end

return reduce
