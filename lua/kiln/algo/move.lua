-- Copies elements of any type: `compact`, and the gather step that ends a sort.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local destination = require "kiln.algo.destination"
local expressions = require "kiln.algo.expression"
local map = require "kiln.algo.map"
local scan = require "kiln.algo.scan"
local tables = require "kiln.util.tables"

local move = {}

local FLAGS_PER_MASK, GPU_ITEMS = 32, 4
local OPTIONS = { inputs = "table", header = "string", into = "buffer" }

---@param call kiln.AlgoCall
---@param source kiln.Buffer
---@return kiln.Program
local function program_for(call, source)
   local size = source.type.size
   local word, words = Call.word(size)
   if words > call.max_iterations // GPU_ITEMS then
      call:raise("elements of %d bytes are too large for %s", size, call.context.device.name)
   end
   return call:program(
      "move.cl",
      { WORD = word, WORDS = words, INDEX = Call.index_type(#source), ITEMS = GPU_ITEMS }
   )
end

---Permutes the buffer: element i becomes the old element `indices[i]`.
---@param call kiln.AlgoCall
---@param buffer kiln.Buffer
---@param indices kiln.Buffer
function move.rearrange(call, buffer, indices)
   local source = call:copy(buffer)
   program_for(call, buffer).gather(
      call:range(#buffer),
      source,
      indices,
      #buffer,
      call:output(buffer)
   )
end

---A byte for each element: 1 to keep it, else 0.
---@param call kiln.AlgoCall
---@param source kiln.Buffer
---@param keep kiln.Buffer|string
---@param options table
---@return kiln.Buffer
local function find_flags(call, source, keep, options)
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
   local flags = call:scratch("uchar", #source)
   map.evaluate(call, flags, test, named, "the buffer")
   return flags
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
   local flags, count = find_flags(call, source, keep, options), #source
   if count == 0 then
      return into and into:slice(0, 0) or call:result(source.type, { 0 })
   end

   local program, masks =
      program_for(call, source), call:scratch("uint", Call.ceil_div(count, FLAGS_PER_MASK))
   local ends = call:scratch(Call.index_type(count), #masks)
   program.pack_flags(call:range(#masks), flags, count, masks, ends)
   scan.prepare_sums(call, ends, false)()
   local kept = call:fetch(ends, #ends - 1)
   if into and kept > #into then
      call:raise("%d elements are kept, but option 'into' has room for %d", kept, #into)
   end
   local result = into and into:slice(0, kept) or call:result(source.type, { kept })
   if kept > 0 then
      source = call:input(source, result)
      local is_by_mask = not call.is_gpu and FLAGS_PER_MASK * source.type.size < call.max_iterations
      local kernel = is_by_mask and program.keep_by_mask or program.keep_by_element
      kernel(
         call:range(is_by_mask and #masks or Call.ceil_div(count, GPU_ITEMS)),
         source,
         count,
         masks,
         ends,
         call:output(result)
      )
   end
   return result
end

return move
