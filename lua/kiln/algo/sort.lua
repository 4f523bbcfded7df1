-- A stable sort. Most cases take an LSD radix sort: each pass counts the digits in spans of the keys,
-- turns the counts into offsets, and scatters the keys to them. A GPU ranks a few keys directly, and
-- a CPU with vectors puts keys without values through a sorting network.
local Call = require "kiln.algo.call"
local arguments = require "kiln.algo.arguments"
local check = require "kiln.util.check"
local map = require "kiln.algo.map"
local move = require "kiln.algo.move"
local scan = require "kiln.algo.scan"

local sort = {}

-- Bytes of keys for each work-item on a GPU. The portable value fits in 32 KiB of local memory.
local NVIDIA_BYTES, PORTABLE_BYTES, LEAST_BYTES = 128, 64, 32
local MAX_RADIX = 256
local FEW_TILES_PER_UNIT = 2 -- As many as run at once.
local RANKS_PER_UNIT = 1 << 19 -- The comparisons that take as long as a radix sort's launches.
local LEAST_CPU_SPAN, MAX_CPU_SPAN, CPU_SPANS_PER_UNIT = 1 << 14, 1 << 30, 4
-- As in sort_network.cl, which counts in vectors.
local VECTOR_BYTES, TILE, LEAST_CHUNK, CHUNKS_PER_UNIT = 64, 8, 1 << 10, 8
local WARP = 32
local UNSIGNED = { [4] = "uint", [8] = "ulong" }
local INFINITE = { float = "0x7f800000u", double = "0x7ff0000000000000ul" }

---@param call kiln.AlgoCall
---@param file string
---@param keys kiln.Buffer
---@param values kiln.Buffer?
---@param settings table<string, any>  The macros that are the file's own.
---@return kiln.Program
local function build(call, file, keys, values, settings)
   settings.KEY, settings.INFINITE = UNSIGNED[keys.type.size], INFINITE[keys.type.scalar]
   settings.VALUE, settings.INDEX = values and UNSIGNED[values.type.size], Call.index_type(#keys)
   return call:program(file, settings)
end

---@param call kiln.AlgoCall
---@param keys kiln.Buffer
---@param flip integer
local function sort_by_network(call, keys, flip)
   local count, lanes = #keys, VECTOR_BYTES // keys.type.size
   local program = build(call, "sort_network.cl", keys, nil, { LANES = lanes })
   local vectors, chunk = Call.ceil_div(count, lanes * lanes * TILE) * lanes * TILE, LEAST_CHUNK
   while 2 * chunk * call.units * CHUNKS_PER_UNIT <= vectors do
      chunk = 2 * chunk
   end
   local chunks, has_ties = Call.ceil_div(vectors, chunk), INFINITE[keys.type.scalar]
   local range, sorted = Call.groups(chunks, 1), call:scratch(keys.type, vectors * lanes)
   local spare = call:scratch(keys.type, vectors * lanes)
   local tie_counts, run = call:scratch("ulong", chunks), chunk
   repeat
      local part, share = run, chunk // TILE
      while part > chunk do
         local gap = part // TILE
         local shares = Call.groups(Call.ceil_div(vectors, part) * gap // share, 1)
         program.merge_chunks(shares, sorted, count, gap, share, part == run and 1 or 0)
         part = gap
      end
      local is_first, is_last = run == chunk and 1 or 0, run >= vectors and 1 or 0
      program.sort_chunks(
         range,
         keys,
         count,
         flip,
         sorted,
         chunk,
         is_first,
         is_last,
         spare,
         tie_counts
      )
      run = 2 * run
   until is_last == 1
   if has_ties then
      program.restore_ties(Call.groups(1, 1), keys, count, flip, sorted, chunk, spare, tie_counts)
   end
end

---@class kiln.SortPlan
---@field program kiln.Program
---@field range table  A group for each span.
---@field radix integer
---@field counters integer
---@field needs_scan boolean
---@field ranks_directly boolean?

---@param call kiln.AlgoCall
---@param keys kiln.Buffer
---@param values kiln.Buffer?
---@return kiln.SortPlan
local function plan_for_cpu(call, keys, values)
   local span = math.max(Call.ceil_div(#keys, call.units * CPU_SPANS_PER_UNIT), LEAST_CPU_SPAN)
   span = math.min(span, call.max_iterations // 8, MAX_CPU_SPAN) -- Inner loops may not be unrolled.
   local spans = Call.ceil_div(#keys, span)
   return {
      program = build(call, "sort_cpu.cl", keys, values, { RADIX = MAX_RADIX }),
      range = Call.groups(spans, 1),
      radix = MAX_RADIX,
      counters = MAX_RADIX * spans,
      needs_scan = true,
   }
end

---@param call kiln.AlgoCall
---@param keys kiln.Buffer
---@param values kiln.Buffer?
---@return kiln.SortPlan
local function plan_for_gpu(call, keys, values)
   local count, group, radix = #keys, call.group, math.min(call.group, MAX_RADIX)
   local widest = math.max(keys.type.size, values and values.type.size or 0)
   local items = LEAST_BYTES // widest
   while
      items * widest < (call.is_nvidia and NVIDIA_BYTES or PORTABLE_BYTES)
      and count > group * items * call.units
   do
      items = 2 * items -- Smaller tiles only help to fill the device.
   end
   local spans, ranks_directly =
      Call.ceil_div(count, group * items), count ^ 2 <= call.units * RANKS_PER_UNIT
   local needs_scan = spans > FEW_TILES_PER_UNIT * call.units
   return {
      program = build(call, "sort_gpu.cl", keys, values, {
         GROUP = group,
         ITEMS = items,
         RADIX = radix,
         WIDEST = UNSIGNED[widest],
         NVIDIA = call.is_nvidia,
         FEW_TILES = needs_scan and 0 or 1,
      }),
      range = Call.groups(ranks_directly and Call.ceil_div(count, WARP) or spans, group),
      radix = radix,
      counters = radix * spans,
      needs_scan = needs_scan,
      ranks_directly = ranks_directly,
   }
end

---@param call kiln.AlgoCall
---@param keys kiln.Buffer
---@param values kiln.Buffer?  Of 4 or 8 bytes each.
---@param bits integer
---@param flip integer
local function sort_by_digits(call, keys, values, bits, flip)
   local count, key_type, value_type = #keys, keys.type, values and values.type
   local node = call:descend(call:descend(nil, "sort", key_type), value_type or false, count)
   local plan = call:plan(node, call.is_gpu and plan_for_gpu or plan_for_cpu, call, keys, values)
   local program, range, original =
      plan.program, plan.range, { keys = keys, values = values or keys }
   local from, to = original, { keys = call:scratch(key_type, count) }
   to.values = value_type and call:scratch(value_type, count) or to.keys
   if plan.ranks_directly then
      program.rank_keys(range, keys, count, flip, -1 >> (64 - bits), to.keys, from.values, to.values)
      from = to
   else
      local counts = call:scratch(Call.index_type(count), plan.counters)
      local scan_counts = plan.needs_scan and scan.prepare_sums(call, counts, true)
      local count_digits, move_keys = program.count_digits, program.move_keys
      for shift = 0, bits - 1, math.tointeger(math.log(plan.radix, 2)) do
         local mask = (plan.radix - 1) & (-1 >> (64 - bits + shift))
         count_digits(range, from.keys, count, flip, shift, mask, counts)
         if scan_counts then
            scan_counts()
         end
         move_keys(
            range,
            from.keys,
            count,
            flip,
            shift,
            mask,
            counts,
            to.keys,
            from.values,
            to.values
         )
         from, to = to, from
      end
   end
   if from ~= original then
      program.copy_keys(call:range(count), from.keys, count, keys, from.values, original.values)
   end
end

---@param call kiln.AlgoCall
---@param keys kiln.Buffer
---@param values kiln.Buffer?  Of 4 or 8 bytes each.
---@param bits integer
---@param is_descending boolean?
local function sort_pairs(call, keys, values, bits, is_descending)
   local scalar, all = keys.type.scalar, 8 * keys.type.size
   local sign = (scalar == "int" or scalar == "long") and 1 << (all - 1) or 0
   local flip = is_descending and sign ~ (-1 >> (64 - all)) or sign
   local has_vectors = not call.is_gpu and call.context.device.native_vector_width_int >= 4
   if has_vectors and not values and bits == all then
      sort_by_network(call, keys, flip)
   else
      sort_by_digits(call, keys, values, bits, flip)
   end
end

---@param call kiln.AlgoCall
---@param keys kiln.Buffer
---@param bits any
---@return integer
local function check_bits(call, keys, bits)
   local all = 8 * keys.type.size
   if bits == nil then
      return all
   elseif not keys.type.scalar:find "^u" then
      call:raise("option 'bits' needs uint or ulong keys, but they are %s", keys.type.name)
   elseif check.whole(call.who, "option 'bits'", bits, 0) > all then
      call:raise("option 'bits' is %d, but %s has only %d", bits, keys.type.name, all)
   end
   return math.tointeger(bits) --[[@as integer]]
end

function sort.sort(keys, values, options)
   local who = "algo.sort"
   local call <close> = Call.begin(who, arguments.buffer(who, "the keys", keys).context)
   arguments.element(who, "the keys", keys, arguments.NUMBERS)
   if options == nil and type(values) == "table" and rawlen(values) == 0 then
      values, options = nil, values
   end
   options = check.options(who, options, { descending = "boolean", bits = "number" })
   local bits = check_bits(call, keys, options.bits)
   if values ~= nil then
      arguments.buffer(who, "the values", values, call.context)
      arguments.same_length(who, "the values", values, "the keys", #keys)
      arguments.disjoint(who, "the keys", keys, "the values", values)
   end
   if #keys > 1 then
      local moves_directly = not values or UNSIGNED[values.type.size]
      local payload = moves_directly and values and call:output(values)
         or values and map.iota(call:scratch(Call.index_type(#keys), #keys))
      sort_pairs(call, call:output(keys), payload, bits, options.descending)
      if payload and not moves_directly then
         move.rearrange(call, values, payload)
      end
   end
   if values then
      return keys, values
   end
   return keys
end

return sort
