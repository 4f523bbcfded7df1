-- The elementwise algorithms: `map`, `iota` and `convert`.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local errors = require "kiln.util.errors"
local expressions = require "kiln.algo.expression"
local formulas = require "kiln.algo.formula"
local memories = require "kiln.cl.memory"
local native = require "kiln.native"
local types = require "kiln.cl.types"

local map = {}

local GPU_ITEMS, VECTOR_MATH_ITEMS = 4, 4096
local OPTIONS = { header = "string" }

---@param value any
---@return boolean
local function is_buffer(value)
   return native.object.class_of(value) == "buffer"
end

---@param call kiln.AlgoCall
---@param formula kiln.Formula
---@param type kiln.Type
---@return { program: kiln.Program, items: integer, group: integer }
local function make_plan(call, formula, type)
   local items = call.is_gpu and type.size <= 8 and GPU_ITEMS or 1
   local defines = { KILN_ITEMS = items, KILN_RUN_ITEMS = VECTOR_MATH_ITEMS }
   local program, has_vector_math = formulas.build(call, formula, "map.cl", defines)
   return {
      program = program,
      items = has_vector_math and VECTOR_MATH_ITEMS or items,
      group = has_vector_math and 1 or call.group,
   }
end

---Stores the expression in every element of `target`.
---@param call kiln.AlgoCall
---@param target kiln.Buffer
---@param expression kiln.Expression
---@param named table<string, any>  The buffers and other values that it may use.
---@param length_source string  The name of the buffer that sets the length, for messages.
local function evaluate(call, target, expression, named, length_source)
   local state = memories.state(target)
   local count, type = state.count, state.type
   ---@cast count integer
   local formula = formulas.find(call, expression, named, type, count, length_source)
   local plan = call:cached("map", formula, make_plan, call, formula, type)
   if count > 0 then
      local range = Call.groups(Call.ceil_div(count, plan.items * plan.group), plan.group)
      local output = call:output(target)
      plan.program.map_elements(
         range,
         output,
         count,
         formulas.arguments(call, formula, named, target)
      )
   end
end

function map.map(target, code, named, options)
   local who = "algo.map"
   check.kind(who, "the target", target, "buffer|string|type")
   local header = check.options(who, options, OPTIONS).header
   local expression = expressions.check(who, "the expression", code, header)
   named = named == nil and {} or named
   local template, length_source = target, "the target"
   if is_buffer(target) then
      check.kind(who, "the inputs", named, "table")
      arguments.buffer(who, length_source, target)
   else
      target = types.check(who, target)
      template = formulas.first_buffer(who, named, "give a buffer as the target")
      length_source = "the other buffers"
   end
   local state = memories.state(template)
   local call <close> = Call.begin(who, state.context)
   target = target == template and target or call:result(target, state.shape)
   evaluate(call, target, expression, named, length_source)
   return target
end

function map.iota(target, first, step)
   local who = "algo.iota"
   arguments.buffer(who, "the buffer", target)
   local scalar = arguments.element(who, "the buffer", target, arguments.SCALARS)
   local call <close> = Call.begin(who, target.context)
   local is_float = arguments.is_float(scalar)
   first = arguments.value(who, "the first value", target.type, first == nil and 0 or first)
   step = arguments.value(
      who,
      "the step",
      is_float and target.type or types.vector("long", 1),
      step == nil and 1 or step
   )
   local code = is_float and "first + i * step" or "(ulong)first + (ulong)i * (ulong)step"
   evaluate(
      call,
      target,
      { what = "the sequence", code = code },
      { first = first, step = step },
      ""
   )
   return target
end

---@param call kiln.AlgoCall
---@param from string
---@param to string
---@return kiln.Program
local function build_conversion(call, from, to)
   local is_to_integer = not types.is_real(to)
   local result = to ~= "half" and to or from == "double" and "double" or "float"
   return call:program("convert.cl", {
      FROM = from,
      TO = to,
      FROM_HALF = from == "half",
      TO_HALF = to == "half",
      NAN_TO_ZERO = is_to_integer and types.is_real(from),
      CONVERT = "convert_" .. result .. (is_to_integer and "_sat" or ""),
   })
end

---@param call kiln.AlgoCall
---@param source kiln.Buffer
---@param wanted any  A type, or options.
---@return kiln.Type
---@return kiln.Buffer? into
local function conversion_target(call, source, wanted)
   local who, is_options = call.who, errors.kind_of(wanted) == "table"
   local into = is_options and check.options(who, wanted, { into = "buffer" }).into
   if into then
      arguments.buffer(who, "option 'into'", into, call.context)
      arguments.same_length(who, "option 'into'", into, "the source", #source)
      return into.type, into
   elseif is_options or is_buffer(wanted) or wanted == nil then
      call:raise 'give a type such as "float" for a new buffer, or { into = buffer }'
   end
   return types.check(who, wanted)
end

function map.convert(source, wanted)
   local who = "algo.convert"
   arguments.buffer(who, "the source", source)
   local call <close> = Call.begin(who, source.context)
   local to, into = conversion_target(call, source, wanted)
   local from = source.type
   if not (from.scalar and from.lanes == to.lanes) then
      local remedy = from.scalar
            and to.scalar
            and ("use %s"):format(types.vector(to.scalar, from.lanes).name)
         or "use algo.map"
      call:raise("cannot convert %s to %s; %s", types.label(from), types.label(to), remedy)
   end
   arguments.supported(who, call.context, from)
   arguments.supported(who, call.context, to)
   local target = into or call:result(to, source.shape)
   local count = #source * (from.lanes == 3 and 4 or from.lanes)
   if count > 0 then
      source = call:input(source, target, true)
      local program = call:plan(
         call:descend(call:descend(nil, who, from), "to", to),
         build_conversion,
         call,
         from.scalar,
         to.scalar
      )
      program.convert_numbers(call:range(count), source, count, call:output(target))
   end
   return target
end

return map
