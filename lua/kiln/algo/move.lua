-- Copies elements of any type: `compact`, and the gather step that ends a sort.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local destination = require "kiln.algo.destination"
local expressions = require "kiln.algo.expression"
local formulas = require "kiln.algo.formula"
local scan = require "kiln.algo.scan"
local tables = require "kiln.util.tables"
local types = require "kiln.cl.types"

local move = {}

local FLAGS_PER_MASK, GPU_ITEMS, CPU_TILE = 32, 8, 4096
local OPTIONS = { inputs = "table", header = "string", into = "buffer" }

---@class kiln.MovePlan
---@field program kiln.Program
---@field group integer
---@field tile integer

---@param call kiln.AlgoCall
---@param size integer  Of an element.
---@param index string
---@return kiln.MovePlan
local function make_plan(call, size, index)
   local word, words = Call.word(size)
   if words > call.max_iterations // GPU_ITEMS then
      call:raise("elements of %d bytes are too large for %s", size, call.context.device.name)
   end
   local is_parallel = call.is_gpu or CPU_TILE * (words + 2) > call.max_iterations
   local group = is_parallel and call.group or 1
   local tile = group > 1 and group * GPU_ITEMS or CPU_TILE
   local defines = { WORD = word, WORDS = words, INDEX = index, GROUP = group, TILE = tile }
   return { program = call:program("move.cl", defines), group = group, tile = tile }
end

---@param call kiln.AlgoCall
---@param source kiln.Buffer
---@return kiln.MovePlan
local function plan_for(call, source)
   local size, index = source.type.size, Call.index_type(#source)
   return call:plan(
      call:descend(call:descend(nil, "move", index), "size", size),
      make_plan,
      call,
      size,
      index
   )
end

---Permutes the buffer: element i becomes the old element `indices[i]`.
---@param call kiln.AlgoCall
---@param buffer kiln.Buffer
---@param indices kiln.Buffer
function move.rearrange(call, buffer, indices)
   local source = call:copy(buffer)
   plan_for(call, buffer).program.gather(
      call:range(#buffer),
      source,
      indices,
      #buffer,
      call:output(buffer)
   )
end

---@param call kiln.AlgoCall
---@param source kiln.Buffer
---@param keep kiln.Buffer|string
---@param options table
---@return kiln.Expression test
---@return table<string, any> named
local function check_test(call, source, keep, options)
   local named = {}
   local test
   if type(keep) == "string" then
      test = expressions.check(call.who, "the test", keep, options.header)
      named = tables.copy(options.inputs or {})
      if named.x ~= nil then
         call:raise "'x' is the element under test; choose another name in option 'inputs'"
      end
      -- A struct needs its header only if the test uses x.
      local is_known = source.type.scalar and source.type.scalar ~= "half"
      named.x = (is_known or keep:find "%f[%w_]x%f[^%w_]") and source or nil
   else
      arguments.buffer(call.who, "the flags", keep, call.context)
      arguments.element(call.who, "the flags", keep, arguments.SCALARS)
      arguments.same_length(call.who, "the flags", keep, "the buffer", #source)
      if options.inputs or options.header then
         call:raise "options 'inputs' and 'header' apply to a test, not to a buffer of flags"
      end
      test, named.x = { what = "the test", code = "x" }, keep
   end
   test.is_test = true
   return test, named
end

---@param call kiln.AlgoCall
---@param formula kiln.Formula
---@param plan kiln.MovePlan
---@param index string
---@return kiln.Program
local function build_marker(call, formula, plan, index)
   local defines = { KILN_GROUP = plan.group, KILN_TILE = plan.tile, KILN_INDEX = index }
   return (formulas.build(call, formula, "mark.cl", defines))
end

function move.compact(source, keep, options)
   local who = "algo.compact"
   local call <close> = Call.begin(who, arguments.buffer(who, "the buffer", source).context)
   check.kind(who, "the test or the flags", keep, "string|buffer")
   options = check.options(who, options, OPTIONS)
   local into = options.into
   if into then
      destination.check(call, into, source.type)
   end
   local test, named = check_test(call, source, keep, options)
   local count, plan = #source, plan_for(call, source)
   local formula = formulas.find(call, test, named, types.vector("uchar", 1), count, "the buffer")
   local index, tiles = Call.index_type(count), Call.ceil_div(count, plan.tile)
   local marker =
      call:plan(call:descend(nil, plan, formula), build_marker, call, formula, plan, index)
   if count == 0 then
      return into and into:slice(0, 0) or call:result(source.type, { 0 })
   end

   local masks, ends =
      call:scratch("uint", tiles * plan.tile // FLAGS_PER_MASK), call:scratch(index, tiles)
   local range = Call.groups(tiles, plan.group)
   marker.mark_tiles(range, masks, ends, count, formulas.arguments(call, formula, named))
   if tiles > 1 then
      scan.prepare_sums(call, ends, false)()
   end
   local kept = call:fetch(ends, tiles - 1)
   if into and kept > #into then
      call:raise("%d elements are kept, but option 'into' has room for %d", kept, #into)
   end
   local result = into and into:slice(0, kept) or call:result(source.type, { kept })
   if kept > 0 then
      plan.program.keep_tiles(range, call:input(source, result), masks, ends, call:output(result))
   end
   return result
end

return move
