-- `scan` (prefix sums) and `reduce`, which combine elements in order. One kernel reduces tiles and
-- one scans them. Recursing on the tile totals covers any length, and no work-group waits for
-- another.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local destination = require "kiln.algo.destination"
local expressions = require "kiln.algo.expression"
local formulas = require "kiln.algo.formula"
local native = require "kiln.native"
local types = require "kiln.cl.types"

local scan = {}

local CPU_TILE, CPU_TILE_BYTES = 1024, 16384
local GPU_ITEMS, GPU_ITEM_BYTES = 16, 64 -- At most, for each work-item.
local MAX_ELEMENT_BYTES = 256
local LOCAL_BYTES = 32000

---@class kiln.ScanPlan
---@field program kiln.Program
---@field type kiln.Type
---@field zero any?  The identity of a sum.
---@field group integer
---@field tile integer

---@param call kiln.AlgoCall
---@param type kiln.Type
---@param operator kiln.Expression
---@param formula kiln.Formula?  What gives the elements, if no buffer does.
---@return kiln.ScanPlan
local function make_plan(call, type, operator, formula)
   local group, items = 1, math.min(CPU_TILE, Call.ceil_power(CPU_TILE_BYTES // type.size))
   if call.is_gpu then
      group, items = call.group, GPU_ITEMS
      while items > 1 and items * type.size > GPU_ITEM_BYTES do
         items = items // 2
      end
      while group * (items + 3) * type.size > LOCAL_BYTES do
         group = group // 2
      end
   end
   operator.names = { "a", "b" }
   local file = call.is_gpu and "scan_gpu.cl" or "scan_cpu.cl"
   local defines = { KILN_ELEMENT = expressions.use_type(call, operator, type) }
   defines.KILN_OPERATOR, defines.KILN_GROUP = expressions.to_text(operator), group
   defines.KILN_ITEMS = items
   local program = formula and formulas.build(call, formula, file, defines, operator)
      or expressions.build(call, operator, file, defines)
   return { program = program, type = type, group = group, tile = group * items }
end

---@param call kiln.AlgoCall
---@param type kiln.Type
---@return kiln.ScanPlan
local function make_plan_of_sums(call, type)
   local scalar = arguments.numbers(call.who, "the buffer", call.context, type)
   if not arguments.is_float(scalar) and not scalar:find "^u" then
      type = types.vector("u" .. scalar, type.lanes) -- The same bits, but overflow is defined.
   end
   local plan = make_plan(call, type, { what = "the operator", code = "a + b" })
   plan.zero = native.type.unpack(type, ("\0"):rep(type.size))[1]
   return plan
end

---@param call kiln.AlgoCall
---@param type kiln.Type
---@return kiln.ScanPlan
---@return any identity
local function plan_sums(call, type)
   local plan = call:cached("sums", type, make_plan_of_sums, call, type)
   return plan, plan.zero
end

---@param call kiln.AlgoCall
---@param type kiln.Type
---@param code any
---@param identity any
---@param header string?
---@param formula kiln.Formula?
---@return kiln.ScanPlan
---@return any identity
local function plan_operator(call, type, code, identity, header, formula)
   local operator = expressions.check(call.who, "the operator", code, header)
   if type.scalar then
      arguments.numbers(call.who, "the buffer", call.context, type)
   elseif type.size > MAX_ELEMENT_BYTES then
      call:raise(
         "an element may have at most %d bytes, but %s has %d",
         MAX_ELEMENT_BYTES,
         type.name,
         type.size
      )
   end
   if identity == nil then
      call:raise "an operator needs its identity: the value that changes no other, such as 1 for a * b"
   end
   identity = arguments.value(call.who, "the identity", type, identity)
   local node = call:descend(nil, operator.what, operator.code)
   node = call:descend(call:descend(node, operator.header or false, type), "of", formula or false)
   return call:plan(node, make_plan, call, type, operator, formula), identity
end

---Allocates the totals of the tiles, the totals of those, and so on down to a single tile.
---@param call kiln.AlgoCall
---@param plan kiln.ScanPlan
---@param count integer  Of elements.
---@return kiln.Buffer[]
local function make_levels(call, plan, count)
   local levels = {}
   while count > plan.tile do
      count = Call.ceil_div(count, plan.tile)
      levels[#levels + 1] = call:scratch(plan.type, count)
   end
   return levels
end

---@param plan kiln.ScanPlan
---@param identity any
---@param levels kiln.Buffer[]
---@param source any  A buffer, or null for the plan's formula,
---@param count integer
---@param ... any  which takes these.
local function total_levels(plan, identity, levels, source, count, ...)
   for _, totals in ipairs(levels) do
      local tiles = Call.ceil_div(count, plan.tile)
      plan.program.total_tiles(Call.groups(tiles, plan.group), totals, count, identity, source, ...)
      source, count = totals, tiles
   end
end

---@param plan kiln.ScanPlan
---@param identity any
---@param levels kiln.Buffer[]
---@param source kiln.Buffer
---@param target kiln.Buffer
---@param is_exclusive boolean
local function scan_levels(plan, identity, levels, source, target, is_exclusive)
   total_levels(plan, identity, levels, source, #source)
   for i = #levels, 0, -1 do
      local from, to = levels[i] or source, levels[i] or target
      local count, carries = #from, levels[i + 1] or from -- A single tile has no carry.
      local range = Call.groups(Call.ceil_div(count, plan.tile), plan.group)
      plan.program.scan_tiles(range, from, count, identity, carries, i == 0 and is_exclusive, to)
   end
end

---For other algorithms: returns a function that computes the prefix sums of a scratch buffer in
---place. It is cheap enough to call in a loop.
---@param call kiln.AlgoCall
---@param buffer kiln.Buffer  Not empty.
---@param is_exclusive boolean
---@return function
function scan.prepare_sums(call, buffer, is_exclusive)
   local plan, zero = plan_sums(call, buffer.type)
   local levels = make_levels(call, plan, #buffer)
   return function()
      scan_levels(plan, zero, levels, buffer, buffer, is_exclusive)
   end
end

local OPTIONS = {
   exclusive = "boolean",
   operator = "string",
   identity = "any",
   header = "string",
   into = "buffer",
}

function scan.scan(buffer, options)
   local who = "algo.scan"
   local call <close> = Call.begin(who, arguments.buffer(who, "the buffer", buffer).context)
   options = check.options(who, options, OPTIONS)
   local target = options.into or buffer
   destination.check(call, target, buffer.type)
   arguments.same_length(who, "option 'into'", target, "the buffer", #buffer)
   if not options.operator and (options.identity ~= nil or options.header) then
      call:raise "options 'identity' and 'header' need option 'operator'"
   end
   local plan, identity
   if options.operator then
      plan, identity =
         plan_operator(call, buffer.type, options.operator, options.identity, options.header)
   else
      plan, identity = plan_sums(call, buffer.type)
   end
   if #buffer > 0 then
      local overlaps, coincides = arguments.overlap(buffer, target)
      local output = call:output(target)
      local input = coincides and output or overlaps and call:copy(buffer) or call:input(buffer)
      local levels = make_levels(call, plan, #input)
      scan_levels(plan, identity, levels, input, output, options.exclusive or false)
   end
   return target
end

local REDUCE_OPTIONS = { header = "string" }

---@param call kiln.AlgoCall
---@param plan kiln.ScanPlan
---@param identity any
---@param source any  This and the rest are as for `total_levels`.
---@param count integer
---@return any
local function total(call, plan, identity, source, count, ...)
   if count == 0 then
      return identity
   end
   local levels = make_levels(call, plan, count)
   levels[#levels + 1] = call:scratch(plan.type, 1)
   total_levels(plan, identity, levels, source, count, ...)
   return call:fetch(levels[#levels], 0)
end

local function reduce_expression(who, code, named, operator, identity, options)
   local first = formulas.first_buffer(who, named, "name one in the inputs")
   local header = check.options(who, options, REDUCE_OPTIONS).header
   local call <close> = Call.begin(who, first.context)
   local formula, type = formulas.find_untyped(call, code, named, header, #first)
   local plan, value = plan_operator(call, type, operator, identity, header, formula)
   local null = native.kernel.null
   return total(call, plan, value, null, #first, formulas.arguments(call, formula, named))
end

function scan.reduce(buffer, operator, identity, options, last)
   local who = "algo.reduce"
   if type(buffer) == "string" then
      return reduce_expression(who, buffer, operator, identity, options, last)
   end
   local call <close> = Call.begin(who, arguments.buffer(who, "the buffer", buffer).context)
   if last ~= nil then
      call:raise "nothing may follow the options"
   end
   local header = check.options(who, options, REDUCE_OPTIONS).header
   local plan, value = plan_operator(call, buffer.type, operator, identity, header)
   return total(call, plan, value, call:input(buffer), #buffer)
end

return scan
